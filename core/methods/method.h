// A Method is a way of splitting training among a crowd. It is a state machine that does no I/O and reads no clock. The
// coordinator stores the method's state, and carries out each decision in the same transaction.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <variant>

#include "core/jobs/job.h"
#include "core/methods/method_config.h"
#include "core/protocol/messages/project_messages.h"

namespace lullwork {

// Maps the name of each of a job's outputs to its hash.
using NamedBlobs = std::map<std::string, Hash>;

// This is the first event, and it comes with an empty state.
struct Started {};

struct TimePassed {};

// A device asks for a unit.
struct WorkWanted {
  // The unit gets this id, if one is offered.
  int64_t unit = 0;
  // These are the speeds, in tokens a second, of this device and of the others that are online and hold no unit.
  double speed = 0;
  std::vector<double> other_speeds;
  // A newcomer is a volunteer that is not trusted yet. All newcomers together may hold this share of a round.
  bool newcomer = false;
  double newcomers_share = 1;
  // This id is the same each time that the device asks.
  std::string device;
  // These are the ids of all other devices that are online, whether or not they hold a unit.
  std::vector<std::string> other_devices;
  // The device can spare this much GPU memory. Zero means that there is no limit.
  int64_t memory_bytes = 0;
  // If several GPUs of one PC would share the unit, these are their speeds, which sum to `speed`.
  std::vector<double> group_speeds;
  // These devices are waiting for a unit.
  std::set<std::string> idle_devices;
};

// Each offered unit ends in a ResultArrived or a UnitLost, unless the method withdraws it. An audit may follow that
// with either event again, even long afterwards, and the latest one holds.
struct ResultArrived {
  int64_t unit = 0;
  NamedBlobs blobs;
  Scores scores;
  // A doubted result is best left out. If the method cannot do without it, this scale brings its norm within bounds.
  bool doubted = false;
  double scale = 1;
};
struct UnitLost {
  int64_t unit = 0;
};

// An audit that the method asked for with a Referral has ended.
struct ResultJudged {
  int64_t unit = 0;
  // False if the result was wrong, or was doubted and could not be confirmed.
  bool is_accepted = false;
  // True if a referee has confirmed the result. One that nobody doubted is also accepted if no referee could check it.
  bool is_confirmed = false;
};

struct OwnerJobDone {
  std::string tag;
  NamedBlobs blobs;
  Scores scores;
  std::vector<uint32_t> ids;
  double seconds = 0;
  std::string text = {};
};

// The owner adds to the budget, perhaps after the end. A method that can go on reports its new target as progress.
struct Extended {
  int64_t tokens = 0;
};

// The owner goes to the end of a round that the method keeps, or that an earlier rollback has set aside. All units and
// jobs have been dropped already.
struct RolledBack {
  int64_t round = 0;
};

// A damaged blob could not be rebuilt, but the project can go on without it. The method gives up the rounds that need
// the blob.
struct BlobLost {
  Hash hash;
};

// The open round begins again, as it must if it needed a blob that is lost. All units and jobs have been dropped
// already.
struct RoundRestarted {
  // True if the owner has added data, so that the held-out losses so far cannot be compared with those to come.
  bool has_new_data = false;
  // True if the owner wants the rounds so far to be all. A method that can end early reports that target as progress.
  bool ends_project = false;
};

// A job that a rollback dropped has ended all the same. The method retires those of its outputs that nothing needs.
struct DroppedJobDone {
  NamedBlobs blobs;
};

// The project is over its disk quota. A method that keeps more blobs than it needs retires some of them.
struct QuotaExceeded {};

using Event = std::variant<Started, TimePassed, WorkWanted, ResultArrived, UnitLost, ResultJudged, OwnerJobDone,
                           Extended, RolledBack, BlobLost, RoundRestarted, DroppedJobDone, QuotaExceeded>;

struct Offer {
  Job job;
  // Once the project has reached this round, the unit's result may be deleted, unless it has been published.
  int64_t round = 0;
  int64_t tokens = 0;
};

// Owner jobs run on the owner's trainer, in the order in which they were queued. The tag comes back with the output.
struct OwnerJob {
  std::string tag;
  Job job;
  // If true, a failure comes back as empty output. Any other job is retried, and stops the server if it keeps failing.
  bool may_fail = false;
};

// A NewHead publishes the latest snapshot of a line of weights.
struct NewHead {
  std::string line;
  Hash weights;
  std::vector<Hash> base;
  // This update leads to the weights from the line's previous head, if any update does.
  std::optional<Hash> update;
  // If false, only the units that need the line name it, so that the manifest stays small.
  bool listed = true;
};

// This value stands for a loss that is not finite.
constexpr double diverged_loss = 1e9;

struct Measurement {
  std::string line;
  LossPoint point;
  // A measurement on all held-out rows is reported separately, since the curve's points use only some of the rows.
  bool on_all_rows = false;
};

// A Metric is one figure of one round, for the owner's curves. docs/evaluating.md lists the names.
struct Metric {
  int64_t round = 0;
  std::string name;
  double value = 0;
};

struct Progress {
  int64_t round = 0;
  int64_t rounds = 0;
  int64_t tokens = 0;
  int64_t target_tokens = 0;
  bool finished = false;
  // The project can roll back to these rounds.
  std::vector<int64_t> kept_rounds;
  // A rollback has set these rounds aside. Once there are none, their updates and measurements are deleted.
  std::vector<int64_t> undone_rounds;
};

// A line's updates and measurements up to this round remain valid, and the later ones are set aside.
struct Rewind {
  std::string line;
  int64_t round = 0;
};

// Generated text cannot be replayed, so its method has it verified. This says that a unit has passed.
struct Verification {
  int64_t unit = 0;
  // This other unit has verified it.
  int64_t verifier = 0;
  std::string detail;
};

// A Referral asks a referee to judge a unit by running this job, which has this many tokens.
struct Referral {
  int64_t unit = 0;
  Job job;
  int64_t tokens = 0;
  // This says why the unit is doubted. It is empty if only no other volunteer could verify it.
  std::string doubt;
};

struct Decision {
  std::string state;
  // The answer to WorkWanted is either an offer, or the reason why there is none.
  std::optional<Offer> offer;
  std::string reason;
  bool too_slow = false;
  // Above zero, the device does not wait for work, and asks again after this time.
  double ask_again_seconds = 0;
  // The results of these units are no longer wanted. They still earn credit.
  std::vector<int64_t> withdrawn;
  // The results of these units seem to do harm, for the reasons given, so they are audited.
  std::map<int64_t, std::string> suspects;
  std::vector<Verification> verified;
  std::vector<Referral> referrals;
  // If this is not empty, training has diverged for this reason, and the project pauses.
  std::string divergence;
  // This says what the owner should try then, if that is not simply to lower the learning rates.
  std::string advice;
  // These lines go into the server's log.
  std::vector<std::string> log;
  std::vector<Rewind> rewound;
  std::vector<OwnerJob> jobs;
  std::vector<NewHead> heads;
  std::vector<Measurement> measurements;
  std::vector<Metric> metrics;
  std::optional<Progress> progress;
  // The model wrote this printable text, which replaces the previous sample.
  std::optional<std::string> sample;
  // A kept result stays on disk beyond its round, until it is released.
  std::vector<Hash> kept;
  std::vector<Hash> released;
  // These blobs may be deleted once no audit and no owner job reads them.
  std::vector<Hash> retired;
};

// Lists the blobs that a method's state names, beyond the heads of its lines.
struct StateBlobs {
  // Training cannot go on without these.
  std::set<Hash> current;
  // These are needed only to go back to other rounds.
  std::set<Hash> kept;
  // The open round has made these, and has not published them yet.
  std::set<Hash> open;

  bool contains(const Hash& hash) const { return current.contains(hash) || kept.contains(hash) || open.contains(hash); }
};

// Describes the aggregation that will end the open round, if every unit delivers and none is doubted.
struct ExpectedAggregation {
  // A delta that has not arrived has an empty blob.
  AggregateJob job;
  // These are the units of the job's deltas, in the same order.
  std::vector<int64_t> units;
  int64_t delta_bits = 2;
};

class Method {
 public:
  virtual ~Method() = default;
  // `now` counts the seconds for which the project has been served and not paused.
  virtual Decision decide(const std::string& state, const Event& event, double now) const = 0;
  // Returns the shards that the device with this job is likely to need next, so that it can prefetch them. A device
  // that repeats the job for an audit is told the same shards.
  virtual std::vector<Hash> upcoming_shards(const std::string& /*state*/, const Job& /*job*/) const { return {}; }
  // Adds to the status what only this method knows. The state is empty before the project starts.
  virtual void describe(const std::string& /*state*/, ProjectStatus& /*status*/) const {}
  // Returns true if the honest deltas of one round point in much the same direction.
  virtual bool deltas_agree() const { return true; }
  // Returns true if the method can split a unit among the GPUs of one PC.
  virtual bool splits_units() const { return false; }
  // Returns true if the method can foresee its aggregations, so that the server can draft their updates.
  virtual bool can_be_drafted() const { return false; }
  // Returns nothing while some of the round's rows have no unit.
  virtual std::optional<ExpectedAggregation> expected_aggregation(const std::string& /*state*/) const { return {}; }
  // Returns the snapshots that together were the model after this round, or none if the method does not keep them.
  virtual std::vector<Hash> weights_at(const std::string& /*state*/, int64_t /*round*/) const { return {}; }
  // Returns the blobs of rollouts that the project has produced as its result.
  virtual std::vector<Hash> stored_answers(const std::string& /*state*/) const { return {}; }
  virtual StateBlobs blobs_in(const std::string& /*state*/) const { return {}; }
};

}  // namespace lullwork
