#include "ui/pages/host/dashboard.h"

#include "ui/model/host/host_wording.h"
#include "ui/pages/host/model_cards.h"
#include "ui/pages/host/people_cards.h"
#include "ui/pages/host/reach_card.h"
#include "ui/pages/overview/learning_cards.h"
#include "ui/widgets/dialogs.h"

namespace lullwork {

using Topic = HostModel::Topic;

namespace {

// The last good round of a project that has diverged, or else the round from which the project was rolled back.
std::optional<int64_t> round_to_offer(const HostView& hosted) {
  const ProjectStatus& status = hosted.status;
  if (status.diverged && status.best && status.best->round != status.round) return status.best->round;
  if (hosted.controls.undone_rounds.empty()) return std::nullopt;
  return hosted.controls.undone_rounds.back();
}

}  // namespace

Dashboard::Dashboard(VolunteerModel& model, HostModel& host, const OptionRow& sections)
    : host_(host),
      sections_(sections),
      reach_(new ReachCard(model, host)),
      learning_(new LearningCards()),
      invites_(new InvitesCard(model, host)),
      volunteers_(new VolunteersCard(host)),
      model_cards_(new ModelCards(host)),
      section_boxes_{boxed(stack({reach_, learning_}, gap)), boxed(stack({invites_, volunteers_}, gap)), model_cards_} {
  auto* const state =
      new Card({row({emblem_, {stack({name_, state_}, 0), 1}, pause_, serve_}, 12), bar_,
                new Columns(110, {rounds_, tokens_, crowd_, traffic_}), self_pause_, roll_back_, failures_, problem_});
  setLayout(stack({state, section_boxes_[0], section_boxes_[1], section_boxes_[2]}, gap));
  sections.choose(0);
  connect(sections.group(), &QButtonGroup::idClicked, this, &Dashboard::refresh);
  connect(pause_, &QPushButton::clicked, this, [this] { host_.set_paused(!host_.view().controls.paused); });
  connect(roll_back_, &QPushButton::clicked, this, [this] {
    if (const std::optional<int64_t> round = round_to_offer(host_.view())) host_.roll_back(*round);
  });
  connect(serve_, &QPushButton::clicked, this, &Dashboard::start_or_stop);
}

void Dashboard::start_or_stop() {
  if (host_.busy(Topic::serving)) return;
  if (!host_.view().serving) {
    // Whatever goes wrong is said beside the port and the address.
    sections_.choose(0);
    return reach_->apply();
  }
  ask(this,
      {tr("Stop hosting %1?").arg(shortened(name_->text(), 60)),
       tr("Its volunteers must wait, and its page is out of reach, until you host it again. Nothing is lost."),
       tr("Stop hosting"), tr("Go on")},
      [this] { host_.stop_serving(); });
}

void Dashboard::refresh() {
  const HostView& hosted = host_.view();
  const ProjectStatus& status = hosted.status;
  show_state(hosted);
  show_problems(hosted);
  const auto rounded = [](int64_t count) { return Wording::rounded(static_cast<double>(count)); };
  set_share(*bar_, static_cast<double>(status.round) / std::max(1.0, static_cast<double>(status.rounds)));
  rounds_->set(Wording::number(status.round), tr("of %1").arg(Wording::number(status.rounds)));
  tokens_->set(rounded(status.tokens), tr("of %1").arg(rounded(status.target_tokens)));
  crowd_->set(Wording::number(status.volunteers), tr("with credit"));
  traffic_->set(Wording::size(status.bytes_up + status.bytes_down), tr("in and out"));
  problem_->say(hosted.trouble.empty() ? host_.problem(Topic::steering) : shown(hosted.trouble), Tone::bad);

  reach_->refresh();
  learning_->show_hosted(status);
  invites_->refresh();
  volunteers_->refresh();
  model_cards_->refresh();
  for (int place = 0; place < std::ssize(section_boxes_); ++place)
    section_boxes_[place]->setVisible(place == sections_.chosen());
}

void Dashboard::show_problems(const HostView& hosted) {
  self_pause_->say(HostWording::cause(QString::fromStdString(hosted.status.problem)), Tone::bad);
  const std::optional<int64_t> round = round_to_offer(hosted);
  roll_back_->setVisible(round.has_value());
  if (round) {
    const bool goes_back = *round < hosted.controls.round;
    roll_back_->setText(
        (goes_back ? tr("Go back to round %1") : tr("Undo the rollback from round %1")).arg(Wording::number(*round)));
    set_emphasis(*roll_back_, goes_back ? Emphasis::primary : Emphasis::normal);
  }
  QStringList lines;
  for (const auto& [reason, devices] : hosted.status.failures)
    lines << tr("Devices whose last unit failed (%1): %2").arg(Wording::number(devices), shown(reason));
  failures_->say(lines.join('\n'), Tone::accent);
}

void Dashboard::show_state(const HostView& hosted) {
  const bool finished = hosted.status.finished();
  const auto show = [this](const char* icon, Mood mood, const QString& text) {
    emblem_->show_icon(icon, mood);
    state_->set(text);
  };
  if (host_.busy(Topic::serving)) {
    show("host", Mood::resting, tr("One moment…"));
  } else if (finished) {
    show("done", Mood::working, tr("Finished. Export it under Model, or train it further there."));
  } else if (!hosted.serving) {
    const bool failed = !host_.problem(Topic::serving).isEmpty();
    show(failed ? "attention" : "host", failed ? Mood::troubled : Mood::resting,
         tr("Not being hosted, so nobody can work on it."));
  } else if (!hosted.status.problem.empty()) {
    show("attention", Mood::troubled, tr("Paused by itself. It needs your attention."));
  } else if (hosted.controls.paused) {
    show("pause", Mood::paused, tr("Paused. Units that are out may finish, and no more are handed out."));
  } else if (hosted.status.accepted == 0) {
    show("host", Mood::resting, tr("Waiting for the first result. Send the invite to your volunteers."));
  } else {
    show("host", Mood::working, tr("Open for training, for as long as Lullwork runs and this PC is awake."));
  }
  name_->set(shown(hosted.status.name));
  pause_->setHidden(finished || !hosted.serving);
  pause_->setText(hosted.controls.paused ? tr("Resume") : tr("Pause"));
  set_emphasis(*pause_, hosted.controls.paused ? Emphasis::primary : Emphasis::normal);
  serve_->setText(hosted.serving ? tr("Stop hosting…") : tr("Start hosting"));
  set_emphasis(*serve_, hosted.serving ? Emphasis::quiet : Emphasis::primary);
}

}  // namespace lullwork
