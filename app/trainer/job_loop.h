// Takes jobs from standard input and answers on standard output, until standard input ends.
#pragma once

#include "core/engine/backend/device.h"
#include "core/jobs/trainer_messages.h"

namespace lullwork {

// `pace` is the fraction of the time, up to 1, in which the device computes.
[[noreturn]] void serve_jobs(const Device& device, double pace, const TrainerReady& ready);

// Reports the exception that is being handled, and its cause, to the parent process.
void report_current_exception();

}  // namespace lullwork
