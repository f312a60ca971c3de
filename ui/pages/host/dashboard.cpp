#include "ui/pages/host/dashboard.h"

#include "ui/model/host/host_wording.h"
#include "ui/pages/host/metrics_card.h"
#include "ui/pages/host/model_cards.h"
#include "ui/pages/host/people_cards.h"
#include "ui/pages/host/reach_card.h"
#include "ui/pages/overview/learning_cards.h"
#include "ui/widgets/dialogs.h"

namespace lullwork {

using Operation = HostModel::Operation;

Dashboard::Dashboard(VolunteerModel& model, HostModel& host, const SegmentedControl& sections)
    : host_(host),
      sections_(sections),
      reach_(new ReachCard(model, host)),
      learning_(new LearningCards()),
      metrics_(new MetricsCard()),
      invites_(new InvitesCard(model, host)),
      volunteers_(new VolunteersCard(host)),
      model_cards_(new ModelCards(host)),
      section_boxes_{as_widget(stack({reach_, learning_, metrics_}, gap)),
                     as_widget(stack({invites_, volunteers_}, gap)), model_cards_} {
  auto* const state = new Card({row({badge_, {stack({name_, state_}, 0), 1}, pause_, serve_}, 12), bar_,
                                new Columns(110, {rounds_, tokens_, volunteer_count_, traffic_}), self_pause_,
                                roll_back_, failures_, problem_});
  setLayout(stack({state, tokenizer_note_, section_boxes_[0], section_boxes_[1], section_boxes_[2]}, gap));
  sections.choose(0);
  connect(sections.group(), &QButtonGroup::idClicked, this, &Dashboard::refresh);
  connect(pause_, &QPushButton::clicked, this, [this] { host_.set_paused(!host_.view().controls.paused); });
  connect(roll_back_, &QPushButton::clicked, this, [this] {
    if (const std::optional<int64_t> round = host_.view().suggested_rollback()) host_.roll_back(*round);
  });
  connect(tokenizer_note_, &Notice::action_clicked, &host, &HostModel::dismiss_tokenizer_note);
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

void Dashboard::refresh() {
  const HostView& hosted = host_.view();
  const ProjectStatus& status = hosted.status;
  show_state(hosted);
  show_problems(hosted);
  const auto rounded = [](int64_t count) { return Wording::rounded(static_cast<double>(count)); };
  set_progress(*bar_, status.round, status.rounds);
  rounds_->set(Wording::number(status.round), tr("of %1").arg(Wording::number(status.rounds)));
  tokens_->set(rounded(status.tokens), tr("of %1").arg(rounded(status.target_tokens)));
  volunteer_count_->set(Wording::number(status.volunteers), tr("have contributed"));
  traffic_->set(Wording::size(status.bytes_up + status.bytes_down), tr("sent and received"));
  problem_->set_message(
      hosted.read_error.empty() ? host_.problem(Operation::controlling) : display_text(hosted.read_error), Tone::bad);

  tokenizer_note_->set_message(host_.tokenizer_note(), Tone::accent);
  reach_->refresh();
  learning_->show_hosted(status);
  metrics_->show_metrics(hosted.metrics);
  invites_->refresh();
  volunteers_->refresh();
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
  failures_->set_message(lines.join('\n'), Tone::accent);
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
    show("done", StatusLevel::working, tr("Finished. Open the Model tab to export the answers."));
  } else if (finished) {
    show("done", StatusLevel::working, tr("Finished. Open the Model tab to export the model or to train it further."));
  } else if (!hosted.serving) {
    const bool failed = !host_.problem(Operation::serving).isEmpty();
    show(failed ? "attention" : "host", failed ? StatusLevel::error : StatusLevel::idle,
         tr("Offline. Nobody can work on the project until you start hosting it."));
  } else if (!hosted.status.problem.empty()) {
    show("attention", StatusLevel::error, tr("Paused automatically. The project needs your attention."));
  } else if (hosted.controls.paused) {
    show("pause", StatusLevel::paused, tr("Paused. Volunteers may finish their current units, but get no new ones."));
  } else if (hosted.status.accepted == 0) {
    show("host", StatusLevel::idle, tr("Waiting for the first result. Send the invite to your volunteers."));
  } else {
    show("host", StatusLevel::working, tr("Open for training, for as long as Lullwork runs and this PC is awake."));
  }
  name_->set(display_text(hosted.status.name));
  pause_->setHidden(finished || !hosted.serving);
  pause_->setText(hosted.controls.paused ? tr("Resume") : tr("Pause"));
  set_emphasis(*pause_, hosted.controls.paused ? Emphasis::primary : Emphasis::normal);
  serve_->setText(hosted.serving ? tr("Stop hosting…") : tr("Start hosting"));
  set_emphasis(*serve_, hosted.serving ? Emphasis::quiet : Emphasis::primary);
}

}  // namespace lullwork
