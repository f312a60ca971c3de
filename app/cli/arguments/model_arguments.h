// These are the arguments with which a command names a model to run on this PC.
#pragma once

#include "app/cli/arguments/device_arguments.h"
#include "app/cli/arguments/round_arguments.h"
#include "core/owner/models/model_runner.h"

namespace lullwork {

struct ModelArguments : RoundArguments {
  std::string model;
  std::string chat_template;
  std::optional<int64_t> top_k;
  DeviceArguments device;
};

void declare_model(CommandOptions& command, ModelArguments& arguments);
// Says on standard error which round is used, if that is not a project's last.
ModelChoice choose_model(const ModelArguments& arguments);

}  // namespace lullwork
