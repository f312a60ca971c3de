#include "ui/pages/projects/project_facts.h"

namespace lullwork {

ProjectFacts::ProjectFacts() {
  setLayout(stack({description_, new Columns(105, {owner_, licence_, model_, volunteers_}, 10),
                   new Columns(105, {disk_, traffic_, download_, memory_}, 10)},
                  12));
}

void ProjectFacts::show_status(const ProjectStatus& status) {
  const auto said = [](const std::string& text) { return text.empty() ? tr("Not stated") : display_text(text); };
  const auto size = [](int64_t bytes) { return bytes > 0 ? Wording::size(bytes) : QString(); };
  description_->set_or_hide(elided(display_text(status.about.description), 1000));
  owner_->set(said(status.about.owner));
  licence_->set(said(status.about.licence));
  model_->set(tr("%1 weights").arg(Wording::rounded(static_cast<double>(status.parameters))));
  volunteers_->set(Wording::number(status.volunteers));
  disk_->set(size(status.costs.disk_bytes));
  traffic_->set(status.costs.bytes_per_hour > 0 ? tr("%1 an hour").arg(size(status.costs.bytes_per_hour)) : QString());
  download_->set(size(status.costs.first_download_bytes));
  memory_->set(size(status.costs.gpu_memory_bytes));
}

}  // namespace lullwork
