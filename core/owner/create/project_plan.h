// What a project will take, worked out before the long work. All but the counts are estimates.
#pragma once

#include "core/models/recipes/costs.h"
#include "core/owner/project/settings.h"

namespace lullwork {

struct PlanFacts {
  // One pass over the training data.
  int64_t data_tokens = 0;
  // The pretrained model's files as they were published.
  int64_t model_bytes = 0;
  // Volunteers can fetch those from the hub.
  bool on_hub = false;
};

struct ProjectPlan {
  int64_t parameters = 0;
  int64_t trained_parameters = 0;
  // Zero unless each is a model of its own.
  int64_t experts = 0;
  int64_t rounds = 0;
  int64_t target_tokens = 0;
  int64_t volunteers = 0;
  // For one volunteer. Its traffic is up and down, for the whole project.
  int64_t gpu_memory_bytes = 0;
  int64_t volunteer_disk_bytes = 0;
  int64_t first_download_bytes = 0;
  int64_t volunteer_traffic_bytes = 0;
  // At the project's end, and at the server's peak.
  int64_t server_disk_bytes = 0;
  int64_t server_memory_bytes = 0;
  int64_t owner_sent_bytes = 0;
  int64_t owner_received_bytes = 0;
  double uplink_mbit = 0;
  // With the expected crowd online throughout, and on one such card with no network.
  double crowd_seconds = 0;
  double alone_seconds = 0;
  // If computing took no time.
  double link_tokens_per_second = 0;
  // Every step crosses it.
  bool is_bound_by_link = false;
  // Conversations that the context shortens or drops, and the context that all would fit.
  int64_t too_long = 0;
  int64_t fitting_context = 0;
};

Workload workload_of(const ProjectSettings& settings, int64_t model_bytes);
ProjectPlan plan_project(const ProjectSettings& settings, const PlanFacts& facts);

// A label and a sentence for each line, to show to the owner.
std::vector<std::pair<std::string, std::string>> describe(const ProjectPlan& plan);

}  // namespace lullwork
