#include "ui/pages/projects/project_card.h"

#include "ui/pages/page.h"
#include "ui/widgets/dialogs.h"

namespace lullwork {

ProjectCard::ProjectCard(VolunteerModel& model, PublicKey key) : model_(model), key_(std::move(key)) {
  setObjectName("project_" + QString::fromStdString(key_.hex()));
  auto* const leave = make_button("leave", tr("Leave…"), Emphasis::quiet);
  donate_->setText(tr("Donate"));
  details_->setCheckable(true);
  facts_->hide();
  share_->setRange(1, 100);
  share_->setTracking(false);
  share_->setFixedWidth(140);
  ignore_wheel_without_focus(*share_);
  QBoxLayout* const actions = row({LayoutItem::spacer(), details_, copy_, leave}, 2);
  add({row({{name_, 1}, state_}), progress_, progress_text_, problem_, unreachable_, unreachable_cause_, waiting_,
       started_, paused_,
       new Columns(360, {as_widget(row({donate_, share_, share_text_, LayoutItem::spacer()})), as_widget(actions)}, 4),
       facts_});

  connect(donate_, &QCheckBox::clicked, this, &ProjectCard::send_share);
  connect(share_, &QSlider::valueChanged, this, &ProjectCard::send_share);
  connect(details_, &QPushButton::toggled, facts_, &QWidget::setVisible);
  connect(leave, &QPushButton::clicked, this, &ProjectCard::ask_to_leave);
  connect(problem_, &Notice::action_clicked, this, [this] { model_.try_again(key_); });
  connect(waiting_, &Notice::action_clicked, this, [this] { model_.work_now_for(key_, true); });
  connect(started_, &Notice::action_clicked, this, [this] { model_.work_now_for(key_, false); });
  connect(copy_, &QPushButton::clicked, this, [this] {
    const ProjectView* const project = model_.project(key_);
    if (project == nullptr) return;
    copy_invite(model_, {.name = project->joined.name}, project->joined.invite.link());
  });
}

void ProjectCard::show_state(const ProjectView& project) {
  const DonationView& donation = project.donation;
  const std::optional<int64_t> minutes =
      donation.pause_reason == PauseReason::paused ? std::nullopt : donation.started_minutes_left;
  const bool waits_for_idle = is_waiting_for_idle(donation.pause_reason);
  std::pair state(minutes ? tr("Donating, even while you use the PC") : tr("Donating"), Tone::good);
  if (donation.pause_reason != PauseReason::none)
    state = {waits_for_idle ? tr("Waiting for idle time") : tr("On hold"), Tone::accent};
  if (donation.pause_reason == PauseReason::paused) state = {tr("Paused"), Tone::muted};
  if (!donation.has_device) state = {tr("No device available"), Tone::bad};
  if (!model_.view().ready) state = {tr("Starting"), Tone::muted};
  if (!project.joined.donating) state = {tr("Watching"), Tone::accent};
  if (!project.unreachable.empty()) state = {tr("Offline"), Tone::bad};
  if (!project.problem.empty()) state = {tr("Stopped"), Tone::bad};
  if (project.joined.finished) state = {tr("Finished"), Tone::muted};
  state_->set(state.first);
  state_->set_tone(state.second);

  // A project that has stopped or is offline has a notice of its own.
  const QString reason =
      project.problem.empty() && project.unreachable.empty() ? display_text(donation.sentence) : QString();
  waiting_->set_message(waits_for_idle ? reason : QString(), Tone::accent);
  paused_->set_message(waits_for_idle ? QString() : reason, donation.has_device ? Tone::accent : Tone::bad);
  started_->set_message(minutes ? tr("You started this project, so it trains for another %1 min even while you use the "
                                     "PC. It still pauses for games.")
                                      .arg(*minutes)
                                : QString(),
                        Tone::accent);
}

void ProjectCard::show_project(const ProjectView& project) {
  name_->set(Wording::name_of(project));
  setAccessibleName(name_->text());
  show_state(project);

  QStringList parts;
  if (const auto& status = project.status) {
    set_progress(*progress_, status->round, status->rounds);
    parts << Wording::rounds_done(*status);
    facts_->show_status(*status);
  } else if (project.unreachable.empty()) {
    parts << tr("Contacting the project…");
  }
  parts << tr("You trained %1 tokens").arg(Wording::number(project.earned_tokens));
  if (project.pending_units > 0) {
    parts << (project.standing == Standing::probation ? tr("Units being checked because you are new here: %1")
                                                      : tr("Units waiting for credit: %1"))
                 .arg(Wording::number(project.pending_units));
  }
  parts << tr("%1 on this PC").arg(Wording::size(project.disk_bytes));
  progress_text_->set(Wording::fact_line(parts));
  problem_->set_message(display_text(project.problem), Tone::bad);
  show_connection(project);
  details_->setEnabled(project.status.has_value());
  // Nobody else can reach the practice project, so it has no invite to copy.
  copy_->setHidden(key_ == model_.practice_key());
  show_share(project);
}

void ProjectCard::show_connection(const ProjectView& project) {
  const bool offline = !project.joined.finished && !project.unreachable.empty();
  const QString message =
      tr("%1 is offline. Your work is saved, and Lullwork keeps trying to connect.").arg(elided(name_->text(), 60));
  unreachable_->set_message(offline ? message : QString(), Tone::bad);
  // The cause may be one that the user can fix, such as a proxy's password.
  unreachable_cause_->set_or_hide(offline ? tr("Details: %1").arg(elided(display_text(project.unreachable), 600))
                                          : QString());
}

void ProjectCard::show_share(const ProjectView& project) {
  const JoinedProject& joined = project.joined;
  if (const std::pair now(joined.donating, joined.share); shown_share_ != now && !share_->isSliderDown()) {
    const QSignalBlocker quiet(share_);
    shown_share_ = now;
    donate_->setChecked(joined.donating);
    share_->setValue(static_cast<int>(joined.share));
  }
  int64_t all_shares = 0;
  for (const ProjectView& each : model_.view().projects) all_shares += each.donation.has_device ? each.joined.share : 0;
  const bool shared = project.donation.has_device && all_shares > joined.share;
  donate_->setHidden(joined.finished);
  share_->setVisible(shared);
  share_text_->set_or_hide(shared ? tr("%1% of the time").arg((100 * joined.share + all_shares / 2) / all_shares)
                                  : QString());
}

void ProjectCard::send_share() { model_.set_share(key_, donate_->isChecked(), share_->value()); }

void ProjectCard::ask_to_leave() {
  const QString text = key_ == model_.practice_key()
                           ? tr("The practice project and its model will be deleted. You keep your history.")
                           : tr("The project's files will be deleted from this PC. You keep your history and your "
                                "credit, and can rejoin with the invite.");
  ask(this, {tr("Leave %1?").arg(elided(name_->text(), 60)), text, tr("Leave"), tr("Stay")},
      [this] { model_.leave(key_); });
}

}  // namespace lullwork
