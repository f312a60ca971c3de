#include "ui/pages/discover/listing_card.h"

namespace lullwork {

ListingCard::ListingCard(VolunteerModel& model) : model_(model) {
  fit_->setAlignment(Qt::AlignLeading | Qt::AlignVCenter);
  add({row({icon_, {stack({LayoutItem::spacer(), name_, owner_, LayoutItem::spacer()}, 0), 1}}, 14),
       {purpose_, 1},
       stack({bar_, progress_}, 4),
       row({{memory_, 1}, {traffic_, 1}, {disk_, 1}}),
       row({{fit_, 1}, join_})});
  connect(join_, &QPushButton::clicked, this, &ListingCard::join);
}

void ListingCard::show_listing(const ListedProject& project) {
  const ProjectStatus& status = project.status;
  const About& about = status.about;
  invite_ = project.invite;
  project_name_ = status.name;
  setObjectName("listing_" + QString::fromStdString(invite_.project_key.hex()));
  name_->set(display_text(status.name));
  icon_->show_project(name_->text(), project.icon);
  owner_->set(Wording::fact_line({about.owner.empty() ? tr("No owner stated") : display_text(about.owner),
                                  about.licence.empty() ? tr("No licence stated") : display_text(about.licence)}));
  purpose_->set(about.description.empty() ? tr("The owner has not said what the model is for.")
                                          : elided(display_text(about.description), 240));
  set_progress(*bar_, status.round, status.rounds);
  const double done =
      static_cast<double>(status.round) / static_cast<double>(std::max<int64_t>({1, status.round, status.rounds}));
  QStringList facts = {
      tr("%1% done").arg(static_cast<int>(100 * done)),
      status.volunteers == 1 ? tr("1 volunteer") : tr("%1 volunteers").arg(Wording::number(status.volunteers))};
  if (const QString left = Wording::time_left(status); !left.isEmpty()) facts << left;
  progress_->set(Wording::fact_line(facts));
  memory_->set(Wording::size(status.costs.gpu_memory_bytes));
  traffic_->set(Wording::size(status.traffic_left()));
  disk_->set(Wording::size(status.costs.disk_bytes));
  show_fit(project);
}

void ListingCard::show_fit(const ListedProject& project) {
  using Kind = ProjectFit::Kind;
  const ProjectFit fit = fit_of(project.status, model_.view());
  // A list must not be able to move a joined project to another address.
  const bool is_joined = model_.project(invite_.project_key) != nullptr;
  QString sentence = display_text(fit.sentence);
  Tone tone = fit.kind == Kind::fits || fit.kind == Kind::needs_cpu ? Tone::good : Tone::muted;
  if (fit.kind != Kind::unsuitable && (!project.online || project.status.state == ProjectState::paused)) {
    sentence = project.online ? tr("Its owner had paused it when the list was made.")
                              : tr("It was offline when the list was made.");
    tone = Tone::muted;
  }
  needs_cpu_ = fit.kind == Kind::needs_cpu;
  fit_->set(sentence);
  fit_->set_tone(tone);
  join_->setText(needs_cpu_ ? tr("Join with the CPU") : tr("Join"));
  if (is_joined) join_->setText(tr("Joined"));
  join_->setAccessibleDescription(name_->text());
  join_->setEnabled(!is_joined && fit.kind != Kind::unsuitable);
  set_emphasis(*join_, tone == Tone::good ? Emphasis::primary : Emphasis::normal);
}

void ListingCard::join() {
  if (needs_cpu_) model_.use_device(model_.view().devices.back().info, true);
  model_.join(invite_, true, project_name_);
  emit joined();
}

}  // namespace lullwork
