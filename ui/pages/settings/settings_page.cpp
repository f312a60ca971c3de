#include "ui/pages/settings/settings_page.h"

#include <QButtonGroup>

#include "core/base/process/this_process.h"
#include "core/platform/system_settings.h"
#include "ui/pages/settings/settings_form.h"
#include "ui/widgets/dialogs.h"

namespace lullwork {
namespace {

Tie<std::string> tie_to_profile(std::string Profile::* member) {
  return {[member](const Preferences& from) { return from.profile.*member; },
          [member](Preferences& to, const std::string& text) { to.profile.*member = text; }};
}

Tie<std::string> tie_to_list(std::vector<std::string> Preferences::* member) {
  return {[member](const Preferences& from) { return joined(from.*member, ", "); },
          [member](Preferences& to, const std::string& text) {
            (to.*member).clear();
            for (const QString& name : QString::fromStdString(text).split(',')) {
              if (!name.trimmed().isEmpty()) (to.*member).push_back(name.trimmed().toStdString());
            }
          }};
}

}  // namespace

SettingsPage::SettingsPage(VolunteerModel& model) : Page(model, 900) {
  auto* const group = new QButtonGroup(this);
  QBoxLayout* const tabs = row({}, 4);
  for (const Choice& section : {Choice{"general", tr("General")},
                                {"work", tr("Work")},
                                {"limits", tr("Limits")},
                                {"identity", tr("Identity")}}) {
    QPushButton* const tab = make_button("section_" + section.key, section.text, Emphasis::quiet);
    tab->setCheckable(true);
    group->addButton(tab, tabs->count());
    tabs->addWidget(tab);
  }
  add({row({{new Label(tr("Settings"), Type::title), 1}, tabs}), problem_, sections_, Part::room()});
  connect(group, &QButtonGroup::idClicked, this, &SettingsPage::show_section);
  group->button(0)->click();
}

void SettingsPage::refresh() {
  problem_->say(shown(view().settings_problem), Tone::bad);
  for (const auto& [section, form] : forms_) form->refresh();
}

void SettingsPage::show_section(int section) {
  if (!forms_.contains(section)) {
    constexpr std::array fillers = {&SettingsPage::fill_general, &SettingsPage::fill_work, &SettingsPage::fill_limits,
                                    &SettingsPage::fill_identity};
    auto* const form = forms_[section] = new SettingsForm(model());
    (this->*fillers.at(section))(*form);
    form->refresh();
    sections_->addWidget(form);
  }
  for (const auto& [each, form] : forms_) form->setVisible(each == section);
}

void SettingsPage::fill_general(SettingsForm& form) {
  form.begin_card(tr("You"));
  form.add_text({"name", tr("Name"), tr("Shown on the leaderboards of the projects that you join.")}, tr("Anonymous"),
                tie_to_profile(&Profile::name));
  form.add_text({"team", tr("Team"), tr("Friends who type the same name add up their credit.")}, tr("None"),
                tie_to_profile(&Profile::team));

  form.begin_card(tr("The app"));
  static const QStringList themes = {"system", "light", "dark"};
  form.add_options(
      {"theme", tr("Theme")}, {{themes[0], tr("System")}, {themes[1], tr("Light")}, {themes[2], tr("Dark")}},
      {[](const Preferences& from) { return std::max(0, static_cast<int>(themes.indexOf(from.theme.c_str()))); },
       [](Preferences& to, int place) { to.theme = themes[place].toStdString(); }});
  form.add_switch({"notifications", tr("Notifications"),
                   tr("A finished project, stopped work or a milestone. Never during a game.")},
                  tie_to<bool>(&Preferences::notifications));
  if (!model().overrides().rehearsal) add_start_at_login(form);

  form.begin_card(tr("Electricity"));
  form.add_number({"price", tr("Price of a kWh"), tr("For the cost on the Statistics page.")},
                  {.most = 10'000, .decimals = 3, .least_means = tr("Not given"), .step = 0.01},
                  tie_to<double>(&Preferences::price_per_kwh));
  form.add_text({"currency", tr("Currency")}, locale().currencySymbol(QLocale::CurrencyIsoCode),
                tie_to<std::string>(&Preferences::currency))
      ->setFixedWidth(150);
}

void SettingsPage::add_start_at_login(SettingsForm& form) {
  QCheckBox* const box = make_switch("start_at_login", tr("Start at login"));
  form.add_row({"start_at_login", tr("Start at login"), tr("In the background, without a window.")}, box);
  const auto read = [this, box] {
    desktop_settings_.run(
        box, &starts_at_login,
        [box](bool on) {
          box->setChecked(on);
          box->setEnabled(true);
        },
        [this](const QString& cause) { emit model().complained(cause); });
  };
  box->setEnabled(false);
  read();
  connect(box, &QCheckBox::clicked, this, [this, box, read](bool on) {
    const auto write = [on, home = model().home()] {
      if (!on) return stop_starting_at_login();
      start_at_login(
          {.program = sibling_program("lullwork-desktop"), .arguments = {"--hidden", "--home", home.string()}});
    };
    desktop_settings_.run(
        box, write, [] {},
        [this, read](const QString& cause) {
          emit model().complained(cause);
          read();
        });
  });
}

void SettingsPage::fill_work(SettingsForm& form) {
  form.begin_card(tr("How hard"));
  form.add_options({"intensity", tr("Preset"), tr("Quiet rests between steps, and keeps the fans down.")},
                   {{"quiet", tr("Quiet")}, {"balanced", tr("Balanced")}, {"full", tr("Full")}},
                   {[](const Preferences& from) { return static_cast<int>(from.intensity); },
                    [](Preferences& to, int place) {
                      to.intensity = static_cast<Intensity>(place);
                      to.ceiling_celsius = 0;
                    }});
  form.add_number({"ceiling", tr("Temperature ceiling"),
                   tr("A GPU slows down near it, and stops at it. Choosing a preset sets it.")},
                  {.least = 40, .most = 95, .unit = tr("°C")},
                  {[](const Preferences& from) { return static_cast<double>(from.ceiling()); },
                   tie_to<double>(&Preferences::ceiling_celsius).set});
  form.add_number({"cpu_threads", tr("CPU threads"), tr("Only for when the CPU is switched on.")},
                  {.most = 1024, .least_means = tr("Half the cores")}, tie_to<double>(&Preferences::cpu_threads));

  form.begin_card(tr("When"));
  form.add_switch(
      {"always", tr("Always"),
       tr("Works while you use the PC, and outside the schedule. Games, battery, heat and limits still stop it.")},
      tie_to<bool>(&Preferences::always));
  form.add_number({"idle_minutes", tr("Start after I have been away for")},
                  {.least = 0.1, .most = 1440, .decimals = 1, .unit = tr("min")},
                  tie_to<double>(&Preferences::idle_minutes));
  form.add_schedule({"schedule", tr("Weekly schedule"),
                     tr("It may work in the coloured hours. Drag, or use the arrows, Shift and Space.")});

  form.begin_card(tr("Programs"));
  form.add_text(
      {"yield_to", tr("Always make way for"), tr("Games are noticed without this. Put commas between names.")},
      "blender, obs", tie_to_list(&Preferences::yield_to));
  form.add_text({"ignore", tr("Never take for a game"), tr("Such as a full-screen clock, or a moving wallpaper.")},
                "mpv, conky", tie_to_list(&Preferences::ignore));
}

void SettingsPage::fill_limits(SettingsForm& form) {
  form.begin_card(tr("Network"));
  form.add_number({"upload_limit", tr("Upload rate"), tr("Leaves room for calls and streams.")},
                  {.most = 10'000, .decimals = 1, .unit = tr("Mbit/s"), .least_means = tr("No limit")},
                  tie_to<double>(&Preferences::upload_mbit_per_second));
  form.add_number({"monthly_data", tr("Data a month")},
                  {.most = 100'000, .decimals = 1, .unit = tr("GB"), .least_means = tr("No limit"), .step = 10},
                  tie_to<double>(&Preferences::monthly_data_gb));
  form.on_refresh([used = form.findChild<Label*>("monthly_data_help")](const VolunteerView& view) {
    used->set_or_hide(tr("Used this month: %1.").arg(Wording::size(view.bytes_this_month)));
  });
  form.add_switch({"work_when_metered", tr("Work on a metered connection"), tr("Such as a phone's hotspot.")},
                  tie_to<bool>(&Preferences::work_when_metered));
  form.add_text(
      {"proxy", tr("Proxy"), tr("Such as http://host:3128 or socks5://host:1080. \"none\" connects directly.")},
      tr("The system's"), tie_to<std::string>(&Preferences::proxy));

  form.begin_card(tr("Disk"));
  form.add_number({"disk", tr("Space for projects"), tr("Work pauses rather than take more.")},
                  {.least = 0.1, .most = 100'000, .decimals = 1, .unit = tr("GB")},
                  tie_to<double>(&Preferences::disk_gb));
}

void SettingsPage::fill_identity(SettingsForm& form) {
  auto* const key = named(new Label({}, Type::code, Tone::muted), "identity");
  auto* const back_up = make_button("back_up", tr("Back up…"));
  auto* const restore = make_button("restore", tr("Restore…"));
  auto* const report = make_button("diagnostics", tr("Save diagnostics…"));
  form.begin_card(tr("Identity"));
  form.add_row({"identity", tr("Your credit belongs to a key on this PC"),
                tr("Its public part begins like this, on every PC that credits you.")},
               key);
  form.on_refresh([key](const VolunteerView& view) { key->set(shown(view.identity).left(16)); });
  form.add_row({"back_up", tr("Keep a copy"), tr("Whoever has the file can act as you, so keep it private.")}, back_up);
  form.add_row({"restore", tr("Use a copy"), tr("After a reinstall, or to credit several PCs to one person.")},
               restore);
  form.begin_card(tr("Trouble"));
  form.add_row({"diagnostics", tr("A file to send with a bug report"),
                tr("This PC, the settings and the log, without keys, invites or passwords.")},
               report);
  form.add_row({"version", tr("Version")}, new Label(QCoreApplication::applicationVersion(), Type::body, Tone::muted));

  connect(back_up, &QPushButton::clicked, this, [this] {
    ask_where_to_save(this, tr("Back up the identity"), "lullwork-identity.key",
                      [this](const Path& file) { model().back_up_identity(file); });
  });
  connect(restore, &QPushButton::clicked, this, [this] {
    ask_what_to_open(this, tr("Restore an identity"), [this](const Path& file) {
      ask(this,
          {tr("Use this identity from now on?"),
           tr("Work stops for a moment. The present identity is kept in a file, and its credit stays with it."),
           tr("Restore"), tr("Cancel")},
          [this, file] { model().restore_identity(file); });
    });
  });
  connect(report, &QPushButton::clicked, this, [this] {
    ask_where_to_save(this, tr("Save diagnostics"), "lullwork-diagnostics.txt",
                      [this](const Path& file) { model().save_diagnostics(file); });
  });
}

}  // namespace lullwork
