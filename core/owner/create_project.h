// Makes a new project folder from an owner's text. It appears whole or not at all.
#pragma once

#include <stop_token>

#include "core/base/files.h"
#include "core/base/log.h"
#include "core/owner/settings.h"

namespace lullwork {

struct NewProject {
  Path folder;
  std::vector<Path> data;
  // Without any, the last tenth of the data is held out.
  std::vector<Path> held_out;
  ProjectSettings settings;
};

struct CorpusSize {
  int64_t training_tokens = 0;
  int64_t held_out_tokens = 0;
};

CorpusSize create_project(const NewProject& project, const Log& log = log_nowhere, const std::stop_token& stop = {});

}  // namespace lullwork
