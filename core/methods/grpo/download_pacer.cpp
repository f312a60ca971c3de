#include "core/methods/grpo/download_pacer.h"

#include <algorithm>

#include "core/tensors/codecs/delta_codec.h"

namespace lullwork {
namespace {

// The rest of the line is left for the protocols' own bytes, and for requests.
constexpr double usable_share = 0.8;
// A device may wait this long behind other downloads.
constexpr double max_queue_seconds = 2;

}  // namespace

std::optional<int64_t> DownloadPacer::round_held_by(const std::string& device) const {
  const auto held = rounds_.find(device);
  return held == rounds_.end() ? std::nullopt : std::optional(held->second);
}

int64_t DownloadPacer::round_for(const std::string& device, int64_t head, int64_t max_lag, double now) const {
  const int64_t held = round_held_by(device).value_or(head);
  return busy_until_ > now + max_queue_seconds && head - held <= max_lag ? held : head;
}

void DownloadPacer::add_download(const MethodConfig& config, const std::string& device, int64_t round, int64_t bytes,
                                 double now) {
  int64_t& held = rounds_.try_emplace(device, round).first->second;
  bytes += std::max<int64_t>(0, round - held) * coded_size(trained_layout(config.model));
  held = std::max(held, round);
  busy_until_ =
      std::max(busy_until_, now) + (static_cast<double>(bytes) * 8e-6 / (usable_share * config.prompts.uplink_mbit));
}

void DownloadPacer::forget_rounds_before(int64_t round) {
  std::erase_if(rounds_, [&](const auto& entry) { return entry.second < round; });
}

}  // namespace lullwork
