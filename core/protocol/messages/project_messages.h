// A project signs two messages about itself: the manifest that volunteers follow, and its status.
#pragma once

#include <optional>

#include "core/architecture/model_partition.h"
#include "core/base/json.h"
#include "core/crypto/ed25519.h"
#include "core/protocol/messages/rollout_status.h"
#include "core/protocol/states.h"
#include "core/storage/blob_folder.h"

namespace lullwork {

struct ChainLink {
  // These are the hashes of the snapshots before and after the update.
  Hash from;
  Hash to;
  BlobRef update;
};

// A WeightLine is a named sequence of snapshots, each made from the last by an update. The head is the latest snapshot.
struct WeightLine {
  std::string name;
  BlobRef head;
  std::vector<BlobRef> base;
  // The chain has the latest updates, oldest first. It reaches back as far as they are together smaller than the head.
  std::vector<ChainLink> chain;
};

// A HubSource lists a model's files on the Hugging Face hub, where volunteers may fetch them instead of from the owner.
struct HubSource {
  struct File {
    std::string name;
    BlobRef blob;
  };
  std::string repository;
  // The revision is a commit's hash.
  std::string revision;
  std::vector<File> files;
  // These files give this snapshot when they are widened to fp32. It is set only if the project trains that snapshot.
  std::optional<Hash> snapshot;
};

// A RandomStart names the random weights that a project began with, so that volunteers can draw them too.
struct RandomStart {
  Hash snapshot;
  int64_t seed = 0;
  double deviation = 0;
};

// Smaller first weights are downloaded, which takes only a moment.
constexpr int64_t min_drawn_bytes = 2 << 20;

struct Manifest {
  int64_t epoch = 0;
  int64_t sequence = 0;
  std::string name;
  ModelShape model;
  bool finished = false;
  std::vector<WeightLine> lines;
  std::optional<HubSource> hub;
  // A blob may also be fetched from PREFIX/HASH, for each of these prefixes.
  std::vector<std::string> mirrors;
  // This is the origin of the project's store. It is empty if the project has none.
  std::string store;
  // The smallest unit trains this part of the model. A device is sized and timed for it.
  ModelPartition partition;
  // True if the devices of one PC may ask for a unit together.
  bool splits_units = false;
  // This is the oldest version of Lullwork that may join. It is empty if any version may.
  std::string oldest_client;
  std::optional<RandomStart> random_start;
  // True if the server drafts each update while the deltas arrive.
  bool has_drafts = false;
  // True if the owner lets volunteers pass blobs on to each other.
  bool allows_peers = false;
  // True if the units generate text, so that a device is timed at that.
  bool generates = false;
};

// A LossPoint is the held-out loss, in nats a token, after `tokens` had been aggregated.
struct LossPoint {
  int64_t round = 0;
  int64_t tokens = 0;
  double loss = 0;
};

// The owner writes these texts about the project. Each may be empty.
struct About {
  std::string owner;
  std::string description;
  std::string licence;
  // Those who are invited get Lullwork from this page.
  std::string app_url;
  // The project's volunteers meet at this address.
  std::string community_url = {};
  std::string news = {};
  // This is the hash of the project's icon, which is served at `icon_route`. It is empty if the project has none.
  Hash icon = {};
};

// Costs estimates what the project asks of one volunteer.
struct Costs {
  int64_t disk_bytes = 0;
  int64_t gpu_memory_bytes = 0;
  int64_t first_download_bytes = 0;
  // This counts uploads and downloads together, for a volunteer that takes part in every round.
  int64_t bytes_per_hour = 0;
  // The traffic estimate rests on this length of a round, which is assumed until rounds have been timed.
  double round_seconds = 0;
  bool round_measured = false;
};

struct ExpertStatus {
  // These words distinguish the expert's cluster from the others.
  std::vector<std::string> words;
  int64_t tokens = 0;
  int64_t target_tokens = 0;
  bool at_work = false;
  // These are the losses of the starting model and of the expert, on rows of its cluster that it does not train on.
  std::optional<double> first_loss;
  std::optional<double> loss;
};

// A Contender is a search's winner, or a model that the winner is compared with. The loss is on held-out rows.
struct Contender {
  ContenderRole role = ContenderRole::unknown;
  std::string name;
  double loss = 0;
};

// A FailureCount says how many volunteers' devices gave one reason for failing their latest units.
struct FailureCount {
  std::string reason;
  int64_t devices = 0;
};

struct ProjectStatus {
  std::string name;
  std::string method;
  ProjectState state = ProjectState::unknown;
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
  // The model wrote this text recently. It is empty until the first sample has been generated.
  std::string sample;
  // True if only those with an invite from the owner may join.
  bool invite_only = false;
  std::vector<ExpertStatus> experts;
  // The contenders are filled in once a search has ended. The winner is first.
  std::vector<Contender> contenders;
  // True if the held-out loss has risen far above its best, or if it or the training loss is not finite.
  bool diverged = false;
  std::string oldest_client;
  // This says why the project has paused by itself, and what its owner can do. It is empty while all is well.
  std::string problem;
  // This is the curve's point with the lowest loss among the rounds that the project keeps.
  std::optional<LossPoint> best;
  // This is the best round's loss on all held-out rows, which is measured at the end. The curve uses only some of the
  // rows.
  std::optional<LossPoint> full;
  // True if this is only the part that an invite-only project shows to strangers.
  bool withheld = false;
  // Only a project that generates answers has this, and it then has no loss.
  std::optional<RolloutStatus> rollouts;

  // True if the loss is DPO's, and not in nats a token.
  bool has_preference_loss = false;
  // The model wrote this text before any training. Only a finished project sends it.
  std::string first_sample = {};

  // The remaining members are for the owner, and are not part of the signed message.
  std::vector<FailureCount> failures;
  // These two include what rollbacks have undone, so they never fall.
  int64_t rounds_ever = 0;
  int64_t tokens_ever = 0;

  bool finished() const { return state == ProjectState::finished; }
  // Returns false if the project only writes a data set.
  bool has_model() const { return !rollouts || rollouts->trains; }
  // Returns the latest held-out loss. There is none before the first measurement, or while the project has diverged.
  std::optional<double> loss() const;
  // These estimate the rest of the project: its duration, and the traffic of a volunteer who joins now and takes part
  // in every round.
  double seconds_left() const;
  int64_t traffic_left() const;
  // Returns the round that commands use by default, once one has been measured.
  std::optional<int64_t> best_round() const;
  // Returns whether the winner beats all the other contenders, or nothing while there are none.
  std::optional<bool> confirmed() const;
};

constexpr int64_t max_curve_points = 512;
// This limits the owner's name and the licence.
constexpr size_t max_label_bytes = 200;
constexpr size_t max_description_bytes = 2000;
constexpr size_t max_news_bytes = 500;
constexpr size_t max_sample_bytes = 4096;
constexpr size_t max_problem_bytes = 4096;
constexpr size_t max_word_bytes = 32;

// Only the members and the owner of an invite-only project may read its full status.
constexpr std::string_view full_status_route = "/v1/status/full";

// Returns what anybody may see. That is all of an open project's status, but of an invite-only project's nothing that
// is derived from its data or weights.
ProjectStatus public_part_of(const ProjectStatus& status);

double bits_per_byte(double nats_per_token, double bytes_per_token);

std::string sign_manifest(const SigningKey& project, const Manifest& manifest);
// Throws ClientTooOld before it reads anything else.
Manifest open_manifest(std::string_view envelope, const PublicKey& project);

std::string sign_status(const SigningKey& project, const ProjectStatus& status);
ProjectStatus open_status(std::string_view envelope, const PublicKey& project);
// These two convert the signed message's content, which project lists and volunteers' records also hold.
Json status_to_json(const ProjectStatus& status);
ProjectStatus status_from_json(const Json& json);
// Returns what `lullwork status --json` prints.
std::string status_as_json(const ProjectStatus& status);

}  // namespace lullwork
