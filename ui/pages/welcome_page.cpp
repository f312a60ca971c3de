#include "ui/pages/welcome_page.h"

#include "ui/pages/projects/join_card.h"
#include "ui/pages/projects/practice_card.h"
#include "ui/pages/settings/login_switch.h"

namespace lullwork {

WelcomePage::WelcomePage(VolunteerModel& model)
    : Page(model, 820), join_(new JoinCard(model)), practice_(new PracticeCard(model)) {
  auto* const pitch = Label::paragraph(
      tr("Lend your GPU while it is idle, and train a language model together with other volunteers. Lullwork runs "
         "only while you are away, and stops as soon as you press a key or start a game."),
      Tone::muted);
  auto* const title = new Label(tr("Welcome to Lullwork"), TextStyle::title);
  use_cpu_->setText(tr("Use the CPU"));
  auto* const pc = new Card(
      {new Label(tr("This PC"), TextStyle::heading), stack({found_, found_note_}, 2), use_cpu_, app_switches()});
  auto* const you =
      new Card({new Label(tr("Your name"), TextStyle::heading), name_,
                Label::paragraph(tr("Your name appears on leaderboards. You don't need an account."), Tone::muted)});
  pc->body().addStretch();
  you->body().addStretch();
  auto* const skip = make_button("skip_welcome", tr("Look around first"), Emphasis::quiet);
  auto* const browse = make_button("browse_projects", tr("Find a project"), Emphasis::primary);
  browse_card_ = new Card({row({{heading(tr("Pick something to train"),
                                         tr("Lullwork fetches a list of the projects that are looking for help.")),
                                 1},
                                browse},
                               20)});
  connect(browse, &QPushButton::clicked, this, [this, &model] {
    emit page_wanted(PageId::discover);
    finish();
    model.refresh_lists(ListRefresh::all);
  });
  add({LayoutItem::spacer(), row({new Badge(84), {stack({title, pitch}, 4), 1}}, 20), new Columns(280, {pc, you}),
       browse_card_, join_, practice_, row({skip}), LayoutItem::spacer()});

  name_->setText(display_text(view().preferences.profile.name));
  connect(use_cpu_, &QCheckBox::clicked, this,
          [this, &model](bool on) { model.use_device(view().devices.back().info, on); });
  connect(join_, &JoinCard::joined, this, &WelcomePage::finish);
  connect(practice_, &PracticeCard::started, this, &WelcomePage::finish);
  connect(skip, &QPushButton::clicked, this, &WelcomePage::finish);
  setFocusProxy(name_);
}

QBoxLayout* WelcomePage::app_switches() {
  QCheckBox* const at_login = make_login_switch(model());
  at_login->setText(tr("Start Lullwork when I log in"));
  QBoxLayout* const switches = stack({at_login}, 6);
  if (!model().can_check_for_updates()) return switches;
  QCheckBox* const updates = make_switch("welcome_updates", {});
  updates->setText(tr("Look for new versions daily"));
  switches->addWidget(updates);
  connect(updates, &QCheckBox::clicked, this,
          [this](bool on) { model().change([on](Preferences& all) { all.check_for_updates = on; }); });
  return switches;
}

void WelcomePage::open_invite(const QString& text) { join_->open_invite(text); }

void WelcomePage::finish() {
  // These are two changes, so that a name that is refused does not bring the welcome page back.
  model().change([name = name_->text().trimmed().toStdString()](Preferences& all) { all.profile.name = name; });
  model().change([](Preferences& all) { all.welcomed = true; });
}

void WelcomePage::refresh() {
  QStringList gpus;
  QString ready = tr("Ready to train.");
  for (const DeviceView& device : view().devices) {
    // An integrated GPU is not ready to train until it is switched on.
    if (!device.info.gpu || !device.info.usable() || (!device.enabled && !device.info.is(CardKind::discrete))) continue;
    if (!device.info.advice.empty()) ready = tr("Ready to train.") + ' ' + display_text(device.info.advice);
    const int64_t memory = device.info.gpu->memory_bytes;
    gpus << (memory == 0
                 ? display_text(device.info.name)
                 : tr("%1, %2 GB").arg(display_text(device.info.name), Wording::number((memory + (1 << 29)) >> 30)));
  }
  const bool cpu_only = view().ready && gpus.empty() && !view().devices.empty();
  if (!view().ready) {
    found_->set(tr("Looking for a GPU…"));
  } else {
    found_->set(cpu_only ? tr("No GPU is ready to train") : gpus.join('\n'));
  }
  found_->set_tone(gpus.empty() ? Tone::normal : Tone::good);
  found_note_->set_or_hide(gpus.empty() ? display_text(view().why_no_gpu) : ready);
  use_cpu_->setVisible(cpu_only);
  if (cpu_only) use_cpu_->setChecked(view().preferences.uses(view().devices.back().info));
  browse_card_->setHidden(view().lists.empty());
  practice_->refresh();
}

}  // namespace lullwork
