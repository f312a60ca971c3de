// These are the arguments that choose the device on which a command computes.
#pragma once

#include "app/cli/command_line.h"
#include "core/runner/trainer.h"

namespace lullwork {

constexpr int64_t max_cpu_threads = 1024;

void declare_device(CommandOptions& command, std::string& device);

// These are --device and --threads, for a command that starts its own trainer.
struct DeviceArguments {
  std::string device = "auto";
  std::optional<int64_t> threads;

  void declare(CommandOptions& command);
  // A GPU takes its self-test first, and any fallback is reported on standard error.
  TrainerOptions tested_trainer() const;
};

// Returns the options for the trainer of a server.
TrainerOptions server_trainer(const std::string& device);

}  // namespace lullwork
