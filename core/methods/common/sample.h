// The short text that shows volunteers what the model has learnt, for any method to ask for.
#pragma once

#include "core/methods/method.h"

namespace lullwork {

// The same seed every time, so that only the weights make one sample differ from the next.
OwnerJob sample_job(std::string tag, const ModelRef& model, const SampleStyle& style, int64_t seed);

// Printable, and empty if the job failed.
std::string sample_text(const SampleStyle& style, const std::vector<uint32_t>& ids);

// How long to wait after a sample that took this long.
double pause_after_sample(double seconds_taken);

}  // namespace lullwork
