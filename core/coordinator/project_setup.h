// A ProjectSetup holds everything about a project that stays the same while a coordinator runs.
#pragma once

#include <functional>
#include <memory>

#include <stop_token>
#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/coordinator/health/disk_rules.h"
#include "core/coordinator/leasing/seating.h"
#include "core/coordinator/request_limits.h"
#include "core/coordinator/trust/trust_rules.h"
#include "core/methods/method.h"
#include "core/models/recipes/costs.h"
#include "core/protocol/messages/model_offer.h"
#include "core/protocol/messages/piece_messages.h"
#include "core/protocol/signing/key_chain.h"
#include "core/storage/bucket.h"

namespace lullwork {

struct ProjectSetup {
  Path ledger;
  BlobFolder blobs;
  // This is the current key. Volunteers' messages name the project by the first key of the chain.
  SigningKey key;
  KeyChain key_chain;
  std::vector<std::string> mirrors;
  RequestLimits request_limits;
  std::shared_ptr<const Method> method;
  ModelShape model;
  // The description has the parts of the status that never change.
  ProjectStatus description;
  Workload workload;
  double lease_seconds = 120;
  Log log = log_nowhere;
  std::optional<HubSource> hub;
  // This clock gives the Unix time. It expires invites, dates the audit log and numbers a rollback's epoch.
  std::function<int64_t()> wall_clock = unix_time;
  TrustRules trust;
  SeatRules seats;
  DiskRules disk;
  BucketLocation bucket;
  // The method measures each point of the loss curve on this many held-out rows.
  int64_t curve_rows = 0;
  // Says what a blob holds if init made it and the project needs it throughout, such as a shard. For any other blob it
  // returns an empty string.
  std::function<std::string(const Hash& hash)> describe_input = [](const Hash&) { return ""; };
  std::optional<RandomStart> random_start;
  // True if volunteers may pass blobs on to each other.
  bool allows_peers = false;
  // A volunteer must know the job fields up to this revision.
  int64_t job_revision = 1;
  // This runs the jobs that need no trainer. Only one thread may call it.
  std::function<JobOutput(const Job& job, const std::stop_token& stop)> run_in_server = {};
  // Any thread may call the remaining functions. The first two follow the owner's changes, and the icon may be empty.
  std::function<About()> current_about = {};
  std::function<std::string()> current_icon = {};
  // This returns nothing if the project trains no model.
  std::function<std::optional<ModelOffer>()> offer_model = {};
  // This returns the file of a blob that a recent offer has listed.
  std::function<std::optional<Path>(const Hash& hash)> offered_file = {};

  ProjectStatus current_description() const {
    ProjectStatus status = description;
    if (current_about) status.about = current_about();
    return status;
  }

  // A small update arrives in a moment anyway, and a draft would bypass the mirrors that should carry the downloads.
  bool has_drafts() const {
    return method->can_be_drafted() && sizes_of(workload).update >= min_pieced_bytes &&
           (mirrors.empty() || !bucket.url.empty());
  }
};

}  // namespace lullwork
