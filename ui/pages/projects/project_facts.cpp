#include "ui/pages/projects/project_facts.h"

namespace lullwork {

ProjectFacts::ProjectFacts() {
  for (StatTile* const tile : {model_, duration_, traffic_}) tile->wrap_value();
  setLayout(stack({description_, new Columns(105, {owner_, licence_, model_, volunteers_}, 10),
                   new Columns(105, {duration_, traffic_, disk_, memory_}, 10)},
                  12));
}

void ProjectFacts::show_status(const ProjectStatus& status, bool is_practice) {
  const auto said = [](const std::string& text) { return text.empty() ? tr("Not stated") : display_text(text); };
  const auto size = [](int64_t bytes) { return bytes > 0 ? Wording::size(bytes) : QString(); };
  description_->set_or_hide(elided(display_text(status.about.description), 1000));
  owner_->set(said(status.about.owner));
  licence_->set(said(status.about.licence));
  model_->set(tr("%1 weights").arg(Wording::rounded(static_cast<double>(status.parameters))),
              tr("the numbers that it learns"));
  volunteers_->set(Wording::number(status.volunteers));
  disk_->set(size(status.costs.disk_bytes));
  if (is_practice) {
    traffic_->set(tr("None"));
  } else {
    traffic_->set(
        tr("%1 in all").arg(Wording::size(status.traffic_left())),
        tr("%1 at first, then %2 an hour")
            .arg(Wording::size(status.costs.first_download_bytes), Wording::size(status.costs.bytes_per_hour)));
  }
  duration_->set(status.finished() ? tr("None") : Wording::rough_duration(status.seconds_left()),
                 status.costs.round_measured || status.finished() ? QString() : tr("if enough people help"));
  memory_->set(size(status.costs.gpu_memory_bytes));
}

}  // namespace lullwork
