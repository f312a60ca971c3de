#include "core/owner/host/host_view.h"

namespace lullwork {

std::optional<int64_t> HostView::suggested_rollback() const {
  if (status.diverged && status.best_round().value_or(status.round) != status.round) return status.best_round();
  if (controls.undone_rounds.empty()) return std::nullopt;
  return controls.undone_rounds.back();
}

std::vector<ExportFormat> HostView::export_formats() const {
  if (status.rollouts && !status.rollouts->trains) return {ExportFormat::jsonl};
  // A GGUF file or a PEFT adapter holds only one model, so neither can hold a set of experts.
  if (!status.experts.empty()) return {ExportFormat::hugging_face};
  if (!has_adapter) return {ExportFormat::hugging_face, ExportFormat::gguf};
  return {ExportFormat::hugging_face, ExportFormat::gguf, ExportFormat::peft};
}

}  // namespace lullwork
