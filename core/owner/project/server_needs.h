// The seats and the disk that a project's settings come to.
#pragma once

#include "core/owner/project/settings.h"

namespace lullwork {

struct ServerNeeds {
  int64_t seats = 0;
  int64_t quota_bytes = 0;
  // What a round adds before it is published, with every seat taken.
  int64_t round_bytes = 0;
  int64_t least_free_bytes = 0;
  // With no old rounds, and without the data or a frozen base.
  int64_t least_bytes = 0;
};

ServerNeeds needs_of_server(const ProjectSettings& settings);

}  // namespace lullwork
