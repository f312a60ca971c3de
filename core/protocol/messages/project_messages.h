// What a project signs about itself: the manifest that volunteers follow, and its status.
#pragma once

#include <optional>

#include "core/architecture/model_partition.h"
#include "core/crypto/ed25519.h"
#include "core/storage/blob_folder.h"

namespace lullwork {

struct ChainLink {
  // The snapshots before and after the update.
  Hash from;
  Hash to;
  BlobRef update;
};

// A named line of weights.
struct Line {
  std::string name;
  BlobRef head;
  std::vector<BlobRef> base;
  // The latest updates, oldest first, for as far back as they are together smaller than the head.
  std::vector<ChainLink> chain;
};

// Files of a model on the hub, which volunteers may fetch there instead of from the owner.
struct HubSource {
  struct File {
    std::string name;
    BlobRef blob;
  };
  std::string repository;
  // A commit.
  std::string revision;
  std::vector<File> files;
  // The snapshot that these files give when they are widened to fp32, if the project trains that.
  std::optional<Hash> snapshot;
};

struct Manifest {
  int64_t epoch = 0;
  int64_t sequence = 0;
  std::string name;
  ModelShape model;
  bool finished = false;
  std::vector<Line> lines;
  std::optional<HubSource> hub;
  // A blob may be at PREFIX/HASH too.
  std::vector<std::string> mirrors;
  // The origin of the project's store. Empty if it has none.
  std::string store;
  // Of the smallest unit. A device is sized and timed for that.
  ModelPartition share;
  // The devices of one PC may ask for a unit together.
  bool splits_units = false;
  // Of Lullwork. Empty if any will do.
  std::string oldest_client;
};

// The held-out loss of a line, in nats a token, once `tokens` had been folded.
struct LossPoint {
  int64_t round = 0;
  int64_t tokens = 0;
  double loss = 0;
};

// In the owner's own words. Each may be empty.
struct About {
  std::string owner;
  std::string description;
  std::string licence;
  // Where those who are invited get Lullwork.
  std::string app_url;
};

// What the project asks of one volunteer. All are estimates.
struct Costs {
  int64_t disk_bytes = 0;
  int64_t gpu_memory_bytes = 0;
  int64_t first_download_bytes = 0;
  // Up and down together, while it takes part in every round.
  int64_t bytes_per_hour = 0;
  // The length of a round that this rests on. It is assumed until rounds have been timed.
  double round_seconds = 0;
  bool round_measured = false;
};

struct ExpertStatus {
  // What tells its cluster from the others.
  std::vector<std::string> words;
  int64_t tokens = 0;
  int64_t target_tokens = 0;
  bool at_work = false;
  // On rows of its cluster that it does not train on: the seed's, and its own.
  std::optional<double> first_loss;
  std::optional<double> loss;
};

// A model that a search's winner is held against, or that winner, with its held-out loss.
struct Contender {
  // "winner", "average", "base" or "parent".
  std::string role;
  std::string name;
  double loss = 0;
};

// A reason that volunteers' devices have given for failing their latest units.
struct FailureCount {
  std::string reason;
  int64_t devices = 0;
};

struct ProjectStatus {
  std::string name;
  std::string method;
  // "new", "training", "paused" or "finished". A project's folder says "stopped" while no server trains it.
  std::string state;
  int64_t parameters = 0;
  int64_t round = 0;
  int64_t rounds = 0;
  int64_t tokens = 0;
  int64_t target_tokens = 0;
  int64_t credited_tokens = 0;
  int64_t volunteers = 0;
  int64_t accepted = 0;
  int64_t rejected = 0;
  int64_t bytes_up = 0;
  int64_t bytes_down = 0;
  double bytes_per_token = 1;
  std::vector<LossPoint> curve;
  About about;
  Costs costs;
  // What the model wrote lately. Empty before the first time.
  std::string sample;
  // Only those with an invite from the owner may join.
  bool invite_only = false;
  std::vector<ExpertStatus> experts;
  // Once a search has ended. The winner is first.
  std::vector<Contender> contenders;
  // The held-out loss has risen far above its best, or it or the training loss is not finite.
  bool diverged = false;
  std::string oldest_client;
  // Why the project has paused by itself, and what its owner can do. It is empty while all is well.
  std::string problem;
  // The point of the curve with the lowest loss among the rounds that the project keeps.
  std::optional<LossPoint> best;
  // The best round's loss on all held-out rows, which is measured at the end. The curve uses only some of the rows.
  std::optional<LossPoint> full;
  // True if this is only the part that an invite-only project shows to strangers.
  bool withheld = false;

  // The remaining members are for the owner, and are not part of the signed message.
  std::vector<FailureCount> failures;
  // These two include what rollbacks have undone, so they never fall.
  int64_t rounds_ever = 0;
  int64_t tokens_ever = 0;

  bool finished() const { return state == "finished"; }
  // The latest held-out loss. There is none before the first measurement, or while the project has diverged.
  std::optional<double> loss() const;
  // Whether the winner beats all the other contenders. Nothing while there are none.
  std::optional<bool> confirmed() const;
};

constexpr int64_t max_curve_points = 512;
// Of the owner's name and of the licence.
constexpr size_t max_label_bytes = 200;
constexpr size_t max_description_bytes = 2000;
constexpr size_t max_sample_bytes = 4096;
constexpr size_t max_problem_bytes = 4096;
constexpr size_t max_word_bytes = 32;

// For the members and the owner of an invite-only project.
constexpr std::string_view full_status_route = "/v1/status/full";

// What anybody may see: all of an open project's status, and of an invite-only project's nothing that is derived from
// its data or weights.
ProjectStatus public_part_of(const ProjectStatus& status);

double bits_per_byte(double nats_per_token, double bytes_per_token);

std::string sign_manifest(const SigningKey& project, const Manifest& manifest);
// Throws ClientTooOld before it reads anything else.
Manifest open_manifest(std::string_view envelope, const PublicKey& project);

std::string sign_status(const SigningKey& project, const ProjectStatus& status);
ProjectStatus open_status(std::string_view envelope, const PublicKey& project);
// What `lullwork status --json` prints.
std::string status_as_json(const ProjectStatus& status);

}  // namespace lullwork
