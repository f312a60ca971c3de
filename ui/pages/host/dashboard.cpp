#include "ui/pages/host/dashboard.h"

#include "ui/model/host/host_wording.h"
#include "ui/pages/host/about_card.h"
#include "ui/pages/host/metrics_card.h"
#include "ui/pages/host/model_cards.h"
#include "ui/pages/host/people_cards.h"
#include "ui/pages/host/reach_card.h"
#include "ui/pages/overview/learning_cards.h"
#include "ui/widgets/dialogs.h"

namespace lullwork {

using Operation = HostModel::Operation;

Dashboard::Dashboard(VolunteerModel& model, HostModel& host, const SegmentedControl& sections)
    : model_(model),
      host_(host),
      sections_(sections),
      reach_(new ReachCard(model, host)),
      learning_(new LearningCards()),
      metrics_(new MetricsCard()),
      invites_(new InvitesCard(model, host)),
      volunteers_(new VolunteersCard(host)),
      about_(new AboutCard(host)),
      model_cards_(new ModelCards(model, host)),
      section_boxes_{as_widget(stack({reach_, learning_, metrics_}, gap)),
                     as_widget(stack({invites_, volunteers_}, gap)), about_, model_cards_} {
  auto* const state = new Card({row({badge_, {stack({name_, state_}, 0), 1}, pause_, serve_}, 12), next_step_, bar_,
                                new Columns(110, {rounds_, tokens_, volunteer_count_, traffic_}), self_pause_,
                                roll_back_, failures_, problem_});
  setLayout(
      stack({state, tokenizer_note_, section_boxes_[0], section_boxes_[1], section_boxes_[2], section_boxes_[3]}, gap));
  sections.choose(0);
  connect(sections.group(), &QButtonGroup::idClicked, this, &Dashboard::refresh);
  connect(pause_, &QPushButton::clicked, this, [this] { host_.set_paused(!host_.view().controls.paused); });
  connect(roll_back_, &QPushButton::clicked, this, [this] {
    if (const std::optional<int64_t> round = host_.view().suggested_rollback()) host_.roll_back(*round);
  });
  connect(tokenizer_note_, &Notice::action_clicked, &host, &HostModel::dismiss_tokenizer_note);
  connect(next_step_, &QPushButton::clicked, this, &Dashboard::take_next_step);
  connect(serve_, &QPushButton::clicked, this, &Dashboard::start_or_stop);
}

void Dashboard::start_or_stop() {
  if (host_.busy(Operation::serving)) return;
  if (!host_.view().serving) {
    // Any error is shown beside the port and the address, which are in the first section.
    sections_.choose(0);
    return reach_->apply();
  }
  ask(this,
      {tr("Stop hosting %1?").arg(elided(name_->text(), 60)),
       tr("The project and its web page will be offline until you host it again, and your volunteers will have to "
          "wait. Nothing is lost."),
       tr("Stop hosting"), tr("Keep hosting")},
      [this] { host_.stop_serving(); });
}

// In every other state, the next step is one of the card's own buttons, or copying the invite.
void Dashboard::show_next_step(const HostView& hosted) {
  const bool can_train_here = hosted.serving && hosted.reach == Reach::this_pc && !hosted.controls.paused &&
                              !hosted.controls.invite_only && hosted.status.accepted == 0 &&
                              model_.project(hosted.invite.project_key) == nullptr;
  const bool shows_export = section_boxes_.at(sections_.chosen()) == model_cards_;
  next_step_->setVisible(hosted.status.finished() ? !shows_export : can_train_here);
  next_step_->setText(hosted.status.finished() ? tr("Export the result") : tr("Train it on this PC"));
  reach_->set_leads(next_step_->isHidden() && !hosted.status.finished());
}

void Dashboard::take_next_step() {
  setFocus();
  if (!host_.view().status.finished()) return reach_->donate_here(true);
  sections_.choose(static_cast<int>(section_boxes_.size()) - 1);
  refresh();
}

void Dashboard::refresh() {
  const HostView& hosted = host_.view();
  const ProjectStatus& status = hosted.status;
  show_state(hosted);
  show_next_step(hosted);
  show_problems(hosted);
  const auto rounded = [](int64_t count) { return Wording::rounded(static_cast<double>(count)); };
  set_progress(*bar_, status.round, status.rounds);
  rounds_->set(Wording::number(status.round), tr("of %1").arg(Wording::number(status.rounds)));
  tokens_->set(rounded(status.tokens), tr("of %1 tokens").arg(rounded(status.target_tokens)));
  volunteer_count_->set(Wording::number(status.volunteers), tr("so far"));
  traffic_->set(Wording::size(status.bytes_up + status.bytes_down), tr("sent and received"));
  problem_->set_message(
      hosted.read_error.empty() ? host_.problem(Operation::controlling) : display_text(hosted.read_error), Tone::bad);

  tokenizer_note_->set_message(host_.tokenizer_note(), Tone::accent);
  reach_->refresh();
  learning_->show_hosted(status);
  metrics_->show_metrics(hosted.metrics);
  invites_->refresh();
  volunteers_->refresh();
  about_->refresh();
  model_cards_->refresh();
  for (int index = 0; index < std::ssize(section_boxes_); ++index)
    section_boxes_[index]->setVisible(index == sections_.chosen());
}

void Dashboard::show_problems(const HostView& hosted) {
  self_pause_->set_message(HostWording::error(QString::fromStdString(hosted.status.problem)), Tone::bad);
  const std::optional<int64_t> round = hosted.suggested_rollback();
  roll_back_->setVisible(round.has_value());
  if (round) {
    const bool goes_back = *round < hosted.controls.round;
    roll_back_->setText(
        (goes_back ? tr("Go back to round %1") : tr("Undo the rollback from round %1")).arg(Wording::number(*round)));
    set_emphasis(*roll_back_, goes_back ? Emphasis::primary : Emphasis::normal);
  }
  QStringList lines;
  for (const auto& [reason, devices] : hosted.status.failures)
    lines << tr("Devices whose last unit failed (%1): %2").arg(Wording::number(devices), display_text(reason));
  failures_->set_problem(
      lines.empty() ? Problem() : Problem{tr("The work has failed on some volunteers' PCs."), lines.join('\n')},
      Tone::accent);
}

void Dashboard::show_state(const HostView& hosted) {
  const bool finished = hosted.status.finished();
  const auto show = [this](const char* icon, StatusLevel level, const QString& text) {
    badge_->show_icon(icon, level);
    state_->set(text);
  };
  if (host_.busy(Operation::serving)) {
    show("host", StatusLevel::idle, tr("One moment…"));
  } else if (finished && hosted.export_formats().front() == ExportFormat::jsonl) {
    show("done", StatusLevel::working, tr("Finished. The answers are ready to export."));
  } else if (finished) {
    show("done", StatusLevel::working,
         tr("Finished. Keep hosting for a while, so that your volunteers can get the model too."));
  } else if (!hosted.serving) {
    const bool failed = !host_.problem(Operation::serving).isEmpty();
    show(failed ? "attention" : "host", failed ? StatusLevel::error : StatusLevel::idle,
         tr("Offline. Nobody can work on the project until you start hosting it."));
  } else if (!hosted.status.problem.empty()) {
    show("attention", StatusLevel::error, tr("Paused automatically. The project needs your attention."));
  } else if (hosted.controls.paused) {
    show("pause", StatusLevel::paused, tr("Paused. Volunteers may finish what they have begun, but get no new work."));
  } else if (hosted.status.accepted == 0) {
    show("host", StatusLevel::idle,
         hosted.reach == Reach::this_pc
             ? tr("Waiting for the first volunteer. Train it here, or let others reach it below.")
             : tr("Waiting for the first volunteer. Send them the invite."));
  } else {
    show("host", StatusLevel::working,
         tr("Open for training. This PC stays awake while it hosts, unless it runs on its battery."));
  }
  name_->set(display_text(hosted.status.name));
  pause_->setHidden(finished || !hosted.serving);
  pause_->setText(hosted.controls.paused ? tr("Resume") : tr("Pause"));
  set_emphasis(*pause_, hosted.controls.paused ? Emphasis::primary : Emphasis::normal);
  serve_->setText(hosted.serving ? tr("Stop hosting…") : tr("Start hosting"));
  set_emphasis(*serve_, hosted.serving || finished ? Emphasis::quiet : Emphasis::primary);
}

}  // namespace lullwork
