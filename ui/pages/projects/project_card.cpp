#include "ui/pages/projects/project_card.h"

#include "ui/pages/page.h"
#include "ui/widgets/dialogs.h"

namespace lullwork {

ProjectCard::ProjectCard(VolunteerModel& model, PublicKey key) : model_(model), key_(std::move(key)) {
  setObjectName("project_" + QString::fromStdString(key_.hex()));
  auto* const leave = make_button("leave", tr("Leave…"), Emphasis::quiet);
  donate_->setText(tr("Donate"));
  details_->setCheckable(true);
  QWidget* const more = as_widget(stack({facts_, row({saver_->button(), copy_, LayoutItem::spacer(), leave})}, gap));
  more->hide();
  share_->setRange(1, 100);
  share_->setTracking(false);
  share_->setFixedWidth(140);
  ignore_wheel_without_focus(*share_);
  QBoxLayout* const actions = row({donate_, LayoutItem::spacer(), chat_, community_, details_}, 2);
  add({row({icon_, {name_, 1}, state_icon_, state_}), progress_, progress_text_, news_, problem_, unreachable_,
       waiting_, started_, paused_, row({share_, share_text_, LayoutItem::spacer()}), actions, more, saver_});

  connect(donate_, &QCheckBox::clicked, this, &ProjectCard::send_share);
  connect(share_, &QSlider::valueChanged, this, &ProjectCard::send_share);
  connect(details_, &QPushButton::toggled, more, &QWidget::setVisible);
  connect(leave, &QPushButton::clicked, this, [this] { ask_to_leave(model_, this, key_); });
  connect(chat_, &QPushButton::clicked, this, [this] { emit model_.chat_wanted(QString::fromStdString(key_.hex())); });
  connect(community_, &QPushButton::clicked, this, [this] {
    if (const ProjectView* const project = model_.project(key_); project != nullptr && project->status)
      ask_to_open_link(this, project->status->about.community_url);
  });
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
  const int64_t minutes = donation.pause_reason == PauseReason::paused ? 0 : donation.started_minutes_left.value_or(0);
  const bool waits_for_idle = is_waiting_for_idle(donation.pause_reason);
  const Condition condition = condition_of(project, model_.view());
  state_icon_->show_icon(condition.icon, condition.level);
  state_->set(condition.title);
  state_->set_tone(
      std::array{Tone::good, Tone::accent, Tone::normal, Tone::bad}.at(static_cast<size_t>(condition.level)));

  // A project that has stopped or is offline has a notice of its own.
  QString reason = project.problem.empty() && project.unreachable.empty() ? display_text(donation.sentence) : QString();
  for (const DeviceView& device : model_.view().devices) {
    const bool is_held_by_project =
        device.work.wait_cause == WaitCause::seat || device.work.wait_cause == WaitCause::owner_paused;
    if (reason.isEmpty() && is_held_by_project && device.work.project == key_)
      reason = display_text(device.work.sentence);
  }
  waiting_->set_message(waits_for_idle ? reason : QString(), Tone::accent);
  paused_->set_message(waits_for_idle ? QString() : reason, donation.has_device ? Tone::accent : Tone::bad);
  started_->set_message(minutes > 0
                            ? tr("You started this project, so it trains for another %1 min even while you use the "
                                 "PC. It still pauses for games.")
                                  .arg(minutes)
                            : QString(),
                        Tone::accent);
}

void ProjectCard::show_project(const ProjectView& project) {
  name_->set(Wording::name_of(project));
  setAccessibleName(name_->text());
  icon_->show_project(name_->text(), project.icon ? *project.icon : "");
  show_state(project);
  const About about = project.status ? project.status->about : About();
  news_->set_message(about.news.empty() ? QString() : tr("News: %1").arg(display_text(about.news)), Tone::accent);
  community_->setHidden(about.community_url.empty());
  chat_->setVisible(project.status && project.status->has_model());
  facts_->setVisible(project.status.has_value());

  QStringList parts;
  if (const auto& status = project.status) {
    set_progress(*progress_, status->round, status->rounds);
    parts << Wording::rounds_done(*status);
    if (const QString left = time_left_of(project, model_.view()); !left.isEmpty()) parts << left;
    facts_->show_status(*status, project.joined.practice);
    saver_->show_project(*status);
  } else if (project.unreachable.empty()) {
    parts << tr("Contacting the project…");
  }
  parts << tr("You trained %1").arg(Wording::tokens(project.earned_tokens));
  if (project.pending_units > 0) {
    parts << (project.standing == Standing::probation ? tr("Pieces of work being checked, as you are new here: %1")
                                                      : tr("Pieces of work being checked: %1"))
                 .arg(Wording::number(project.pending_units));
  }
  parts << tr("%1 on this PC").arg(Wording::size(project.disk_bytes));
  progress_text_->set(Wording::fact_line(parts));
  problem_->set_problem(problem_of(project));
  show_connection(project);

  // Nobody else can reach the practice project, so it has no invite to copy.
  copy_->setHidden(key_ == model_.practice_key());
  show_share(project);
}

void ProjectCard::show_connection(const ProjectView& project) {
  const bool offline = !project.joined.finished && !project.unreachable.empty();
  const QString message =
      tr("%1 is offline. Your work is saved, and Lullwork keeps trying to connect.").arg(elided(name_->text(), 60));
  // The cause may be one that the user can fix, such as a proxy's password.
  unreachable_->set_problem(offline ? Problem{message, display_text(project.unreachable)} : Problem());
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
  share_text_->set_or_hide(
      shared ? tr("It gets %1% of this PC's training time.").arg((100 * joined.share + all_shares / 2) / all_shares)
             : QString());
}

void ProjectCard::send_share() { model_.set_share(key_, donate_->isChecked(), share_->value()); }

void ask_to_leave(VolunteerModel& model, QWidget* parent, const PublicKey& key) {
  const ProjectView* const project = model.project(key);
  if (project == nullptr) return;
  const QString text =
      project->joined.practice
          ? ProjectCard::tr("The practice project and its model will be deleted. You keep your history.")
          : ProjectCard::tr(
                "The project's training files will be deleted from this PC. You keep your history, your "
                "record and any copy of its model, and can join again later.");
  ask(parent,
      {ProjectCard::tr("Leave %1?").arg(elided(Wording::name_of(*project), 60)), text, ProjectCard::tr("Leave"),
       ProjectCard::tr("Stay")},
      [&model, key] { model.leave(key); });
}

}  // namespace lullwork
