// A ProjectPlan says what a project will cost, before the long work of making it. All but the counts are estimates.
#pragma once

#include "core/owner/create/duration.h"
#include "core/owner/project/settings.h"

namespace lullwork {

struct ProjectPlan {
  int64_t parameters = 0;
  int64_t trained_parameters = 0;
  // This is zero unless each expert is a model of its own.
  int64_t experts = 0;
  int64_t rounds = 0;
  int64_t target_tokens = 0;
  // The optimiser takes this many steps, each on a batch of this many rows and tokens.
  int64_t steps = 0;
  int64_t batch_rows = 0;
  int64_t batch_tokens = 0;
  // Of the expected volunteers, this many devices work at once.
  int64_t volunteers = 0;
  int64_t devices = 0;
  // These four are for one volunteer. Its traffic counts uploads and downloads over the whole project.
  int64_t gpu_memory_bytes = 0;
  int64_t volunteer_disk_bytes = 0;
  int64_t first_download_bytes = 0;
  int64_t volunteer_traffic_bytes = 0;
  // The server's disk usage is that at the end of the project, and its memory is that at its peak.
  int64_t server_disk_bytes = 0;
  int64_t server_memory_bytes = 0;
  int64_t owner_sent_bytes = 0;
  int64_t owner_received_bytes = 0;
  double uplink_mbit = 0;
  // These are the durations with the expected crowd online throughout, and on one of its GPUs with no network.
  double crowd_seconds = 0;
  double alone_seconds = 0;
  Bottleneck bottleneck = Bottleneck::cards;
  // This sentence says how to make the project faster.
  std::string remedy;
  // The network would allow this speed if computing took no time.
  double link_tokens_per_second = 0;
  // True if every optimiser step crosses the owner's network link.
  bool is_bound_by_link = false;
  // The context shortens or drops this many conversations, and a context of `fitting_context` would fit them all.
  int64_t too_long = 0;
  int64_t fitting_context = 0;
  // True if the model may memorise its data when the budget is many times the size of the data.
  bool can_overfit = false;
  // The method has this sentence of advice for the owner. It is usually empty.
  std::string advice;
  // This is zero unless the crowd answers prompts.
  int64_t prompts = 0;
};

ProjectPlan plan_project(const ProjectSettings& settings, const PlanFacts& facts);

// Returns the lines to show to the owner, each as a label and a text.
std::vector<std::pair<std::string, std::string>> describe(const ProjectPlan& plan);

}  // namespace lullwork
