// A sample is a short text that the model writes, which shows volunteers what it has learnt.
#pragma once

#include "core/methods/method.h"

namespace lullwork {

// Pass the same seed every time, so that only the weights make one sample differ from the next.
OwnerJob sample_job(std::string tag, const ModelRef& model, const SampleConfig& config, int64_t seed);

// Returns printable text, which is empty if the job failed.
std::string sample_text(const SampleConfig& config, const std::vector<uint32_t>& ids);

// Returns how long to wait after a sample that took this long.
double pause_after_sample(double seconds_taken);

}  // namespace lullwork
