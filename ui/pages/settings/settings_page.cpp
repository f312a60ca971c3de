#include "ui/pages/settings/settings_page.h"

#include "ui/pages/settings/login_switch.h"
#include "ui/pages/settings/settings_form.h"
#include "ui/widgets/dialogs.h"
#include "ui/widgets/segmented_control.h"

namespace lullwork {
namespace {

Binding<std::string> bind_to_profile(std::string Profile::* member) {
  return {[member](const Preferences& from) { return from.profile.*member; },
          [member](Preferences& to, const std::string& text) { to.profile.*member = text; }};
}

Binding<std::string> bind_to_list(std::vector<std::string> Preferences::* member) {
  return {[member](const Preferences& from) { return joined(from.*member, ", "); },
          [member](Preferences& to, const std::string& text) {
            (to.*member).clear();
            for (const QString& name : QString::fromStdString(text).split(',')) {
              if (!name.trimmed().isEmpty()) (to.*member).push_back(name.trimmed().toStdString());
            }
          }};
}

// Lullwork's own programs are left out, and so is a name that the list's commas would cut.
QStringList pickable_programs() {
  QStringList names;
  for (const std::string& program : running_programs()) {
    const QString name = display_text(program).trimmed();
    if (!name.isEmpty() && !name.contains(',') && !name.startsWith("lullwork", Qt::CaseInsensitive)) names << name;
  }
  names.removeDuplicates();
  names.sort(Qt::CaseInsensitive);
  return names;
}

}  // namespace

SettingsPage::SettingsPage(VolunteerModel& model) : Page(model, 900) {
  auto* const tabs = new SegmentedControl(
      "section",
      {{"general", tr("General")}, {"work", tr("Work")}, {"limits", tr("Limits")}, {"identity", tr("Identity")}},
      Emphasis::quiet);
  add({row({{new Label(tr("Settings"), TextStyle::title), 1}, tabs}), problem_, sections_, LayoutItem::spacer()});
  connect(tabs->group(), &QButtonGroup::idClicked, this, &SettingsPage::show_section);
  show_section(tabs->chosen());
}

void SettingsPage::refresh() {
  problem_->set_message(display_text(view().settings_problem), Tone::bad);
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
  form.add_text({"name", tr("Name"), tr("Your name appears on the leaderboards of the projects that you join.")},
                tr("Anonymous"), bind_to_profile(&Profile::name));
  form.add_text({"team", tr("Team"), tr("Friends who enter the same team name share one team score.")}, tr("None"),
                bind_to_profile(&Profile::team));

  form.begin_card(tr("The app"));
  form.add_options({"theme", tr("Theme")}, {{"system", tr("System")}, {"light", tr("Light")}, {"dark", tr("Dark")}},
                   bind_to<int>(&Preferences::theme));
  form.add_switch(
      {"notifications", tr("Notifications"),
       tr("Lullwork tells you when a project finishes, work stops or you reach a milestone, but never during a game.")},
      bind_to<bool>(&Preferences::notifications));
  if (!model().overrides().rehearsal) {
    form.add_row(
        {"start_at_login", tr("Start at login"), tr("Lullwork starts in the background, without opening its window.")},
        make_login_switch(model()));
  }
  add_update_check(form);

  form.begin_card(tr("Electricity"));
  form.add_number(
      {"price", tr("Price of a kWh"), tr("The Statistics page uses this price to work out your electricity cost.")},
      {.max = 10'000, .decimals = 3, .min_text = tr("Not set"), .step = 0.01},
      bind_to<double>(&Preferences::price_per_kwh));
  form.add_text({"currency", tr("Currency")}, locale().currencySymbol(QLocale::CurrencyIsoCode),
                bind_to<std::string>(&Preferences::currency))
      ->setFixedWidth(150);
}

void SettingsPage::add_update_check(SettingsForm& form) {
  const QString title = tr("Tell me about new versions");
  if (model().can_check_for_updates()) {
    form.add_switch({"check_for_updates", title,
                     tr("Lullwork asks its download site once a day. It never installs anything by itself.")},
                    bind_to<bool>(&Preferences::check_for_updates));
    return;
  }
  QCheckBox* const box = make_switch("check_for_updates", title);
  box->setEnabled(false);
  form.add_row({"check_for_updates", title,
                tr("This copy of Lullwork was built without a download page, so it has nowhere to ask.")},
               box);
}

void SettingsPage::add_program_list(SettingsForm& form, const Caption& caption, const QString& example,
                                    std::vector<std::string> Preferences::* member) {
  QPushButton* const pick = make_button("pick_" + caption.name, tr("Pick…"));
  pick->setAccessibleName(tr("Pick a running app: %1").arg(caption.title));
  form.add_text(caption, example, bind_to_list(member), pick);
  const auto add_name = [this, member](const QString& name) {
    model().change([member, program = name.toStdString()](Preferences& all) {
      if (std::ranges::count(all.*member, program) == 0) (all.*member).push_back(program);
    });
  };
  connect(pick, &QPushButton::clicked, this, [this, add_name] {
    const auto offer = [this, add_name](const QStringList& names) {
      ask_to_pick(this, tr("Pick a running app"), names, add_name);
    };
    probes_.run(this, &pickable_programs, offer, [this](const QString& cause) { emit model().error_reported(cause); });
  });
}

void SettingsPage::fill_work(SettingsForm& form) {
  form.begin_card(tr("How hard to train"));
  form.add_options(
      {"intensity", tr("Effort"), tr("Quiet takes short breaks while it trains, which keeps the fans slow.")},
      {{"quiet", tr("Quiet")}, {"balanced", tr("Balanced")}, {"full", tr("Full")}},
      {[](const Preferences& from) { return static_cast<int>(from.intensity); },
       [](Preferences& to, int index) {
         to.intensity = static_cast<Intensity>(index);
         to.ceiling_celsius = 0;
       }});
  form.add_number({"ceiling", tr("Temperature limit"),
                   tr("Training slows as the GPU nears this temperature, and pauses at the limit. Choosing an effort "
                      "resets the limit.")},
                  {.min = 40, .max = 95, .unit = tr("°C")},
                  {[](const Preferences& from) { return static_cast<double>(from.ceiling()); },
                   bind_to<double>(&Preferences::ceiling_celsius).set});
  form.add_number(
      {"power_percent", tr("Power limit"),
       tr("Training takes short breaks to keep the GPU at this share of its full power, on average. 100% means no "
          "limit.")},
      {.min = 20, .max = 100, .unit = "%", .step = 5},
      {[](const Preferences& from) { return static_cast<double>(from.power_percent > 0 ? from.power_percent : 100); },
       [](Preferences& to, double percent) { to.power_percent = percent < 100 ? qRound64(percent) : 0; }});
  form.add_number(
      {"gpu_memory", tr("GPU memory limit"), tr("A project that needs more than this does not run on your GPU.")},
      {.max = 1024, .decimals = 1, .unit = tr("GB"), .min_text = tr("No limit"), .step = 0.5},
      bind_to<double>(&Preferences::gpu_memory_gb));
  form.add_number({"cpu_threads", tr("CPU threads"), tr("This applies only when the CPU is switched on for training.")},
                  {.max = 1024, .min_text = tr("Half the cores")}, bind_to<double>(&Preferences::cpu_threads));

  form.begin_card(tr("When to train"));
  form.add_switch({"always", tr("Always train"),
                   tr("Lullwork trains even while you use the PC, and outside the schedule. It still pauses for games, "
                      "on battery, when the GPU is hot and at your limits.")},
                  bind_to<bool>(&Preferences::always));
  form.add_number({"idle_minutes", tr("Start after I have been away for")},
                  {.min = 0.1, .max = 1440, .decimals = 1, .unit = tr("min")},
                  bind_to<double>(&Preferences::idle_minutes));
  form.add_schedule(
      {"schedule", tr("Weekly schedule"),
       tr("Training is allowed in the coloured hours. Drag to change them, or use the arrow keys, Shift and Space.")});

  form.begin_card(tr("Other apps"));
  add_program_list(form,
                   {"yield_to", tr("Always pause for these apps"),
                    tr("Games are detected automatically. Separate the names with commas.")},
                   "blender, obs", &Preferences::yield_to);
  add_program_list(form,
                   {"ignore", tr("Don't pause for these apps"),
                    tr("List apps that only look like games, such as a full-screen clock or an animated wallpaper.")},
                   "mpv, conky", &Preferences::ignore);
}

void SettingsPage::fill_limits(SettingsForm& form) {
  form.begin_card(tr("Network"));
  form.add_number(
      {"upload_limit", tr("Upload speed limit"), tr("A limit leaves bandwidth for your calls and streams.")},
      {.max = 10'000, .decimals = 1, .unit = tr("Mbit/s"), .min_text = tr("No limit")},
      bind_to<double>(&Preferences::upload_mbit_per_second));
  form.add_number(
      {"download_limit", tr("Download speed limit"), tr("A limit keeps videos smooth for the rest of your home.")},
      {.max = 10'000, .decimals = 1, .unit = tr("Mbit/s"), .min_text = tr("No limit")},
      bind_to<double>(&Preferences::download_mbit_per_second));
  form.add_number({"monthly_data", tr("Monthly data limit")},
                  {.max = 100'000, .decimals = 1, .unit = tr("GB"), .min_text = tr("No limit"), .step = 10},
                  bind_to<double>(&Preferences::monthly_data_gb));
  form.on_refresh([used = form.findChild<Label*>("monthly_data_help")](const VolunteerView& view) {
    used->set_or_hide(tr("Used this month: %1.").arg(Wording::size(view.bytes_this_month)));
  });
  form.add_switch({"work_when_metered", tr("Work on a metered connection"),
                   tr("A phone's hotspot, for example, is a metered connection.")},
                  bind_to<bool>(&Preferences::work_when_metered));
  form.add_switch({"download_from_peers", tr("Download from other volunteers"),
                   tr("This speeds up projects that allow it. Those volunteers can see your IP address.")},
                  bind_to<bool>(&Preferences::download_from_peers));
  const QString sharing_help =
      tr("While it trains, this PC downloads from other volunteers and sends to them, within your upload and data "
         "limits. They can see your IP address, and Lullwork opens a port in your router.");
  Label* const sharing =
      form.add_switch({"share_with_peers", tr("Share downloads with other volunteers"), sharing_help},
                      bind_to<bool>(&Preferences::share_with_peers));
  form.on_refresh([sharing, sharing_help](const VolunteerView& view) {
    sharing->set_or_hide((sharing_help + "\n" + QString::fromStdString(view.sharing)).trimmed());
  });
  form.add_number({"share_port", tr("Port for sharing"), tr("Change this only if another program uses the port.")},
                  {.min = 1024, .max = 65535}, bind_to<double>(&Preferences::share_port));
  form.add_text(
      {"proxy", tr("Proxy"),
       tr("Leave this empty unless your network has given you a proxy's address. Enter \"none\" to connect directly.")},
      tr("System proxy"), bind_to<std::string>(&Preferences::proxy));

  form.begin_card(tr("Disk"));
  form.add_number(
      {"disk", tr("Space for projects"), tr("Training pauses if the projects would need more space than this.")},
      {.min = 0.1, .max = 100'000, .decimals = 1, .unit = tr("GB")}, bind_to<double>(&Preferences::disk_gb));
}

void SettingsPage::fill_identity(SettingsForm& form) {
  auto* const key = named(new Label({}, TextStyle::code, Tone::muted), "identity");
  auto* const back_up = make_button("back_up", tr("Back up…"));
  auto* const restore = make_button("restore", tr("Restore…"));
  auto* const report = make_button("diagnostics", tr("Save diagnostics…"));
  form.begin_card(tr("Identity"));
  form.add_row({"identity", tr("Your ID"), tr("PCs with the same ID share one score.")}, key);
  form.on_refresh([key](const VolunteerView& view) { key->set(display_text(view.identity.hex()).left(16)); });
  form.add_row(
      {"back_up", tr("Back up your ID"), tr("Anybody who has the backup file can act as you, so keep it private.")},
      back_up);
  form.add_row(
      {"restore", tr("Restore your ID"), tr("Load a backup after a reinstall, or to give several PCs the same ID.")},
      restore);
  form.begin_card(tr("Troubleshooting"));
  form.add_row({"diagnostics", tr("A file to send with a bug report"),
                tr("The file describes this PC, your settings and the log. It holds no keys, invites or passwords.")},
               report);
  form.add_row({"version", tr("Version")},
               new Label(QCoreApplication::applicationVersion(), TextStyle::body, Tone::muted));

  connect(back_up, &QPushButton::clicked, this, [this] {
    ask_where_to_save(this, tr("Back up the identity"), "lullwork-identity.key",
                      [this](const Path& file) { model().back_up_identity(file); });
  });
  connect(restore, &QPushButton::clicked, this, [this] {
    ask_what_to_open(this, tr("Restore an identity"), [this](const Path& file) {
      ask(this,
          {tr("Use this identity from now on?"),
           tr("Training will stop for a moment. Your current identity will be saved in a file, and keeps its credit."),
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
