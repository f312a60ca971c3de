// A way of splitting training among a crowd, as a state machine that does no I/O and reads no clock.
// The coordinator stores its state, and carries out each decision in the same transaction.
#pragma once

#include "core/jobs/job_output.h"
#include "core/methods/method_config.h"
#include "core/protocol/messages/project_messages.h"

namespace lullwork {

// Name -> hash.
using NamedBlobs = std::map<std::string, Hash>;

// The first event, with an empty state.
struct Started {};

struct TimePassed {};

struct WorkWanted {
  // The id that the unit gets, if one is offered.
  int64_t unit = 0;
  // In tokens a second: this device's, and those of the others that are online and hold no unit.
  double speed = 0;
  std::vector<double> other_speeds;
  // Its volunteer is not trusted yet. All such together may hold this share of a round.
  bool newcomer = false;
  double newcomers_share = 1;
  // The same for a device each time.
  std::string holder;
  // Of all other devices that are online, at work or not.
  std::vector<std::string> other_holders;
  // What its card can spare. Zero if that is no limit.
  int64_t memory_bytes = 0;
  // The speeds of the devices of one PC that would share the unit, which sum to `speed`. Empty for one device.
  std::vector<double> crew;
};

// Each offered unit ends in one of these two, unless the method withdraws it. An audit may follow that with either of
// them again, also long afterwards, and the latest holds.
struct ResultArrived {
  int64_t unit = 0;
  NamedBlobs blobs;
  Scores scores;
  // It is best left out. If it cannot be, this scale brings it within bounds.
  bool doubted = false;
  double scale = 1;
};
struct UnitLost {
  int64_t unit = 0;
};

struct OwnerJobDone {
  std::string tag;
  NamedBlobs blobs;
  Scores scores;
  std::vector<uint32_t> ids;
  double seconds = 0;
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

// A damaged blob could not be rebuilt, and the project can go on without it. The method gives up the rounds that need
// it.
struct BlobLost {
  Hash hash;
};

// The open round needed a blob that is lost, so it begins again. All units and jobs have been dropped already.
struct RoundRestarted {};

// A job that a rollback dropped has ended all the same. The method retires the blobs that it does not have anyway.
struct DroppedJobDone {
  NamedBlobs blobs;
};

// The project is over its quota. A method that keeps more than it needs retires some of that.
struct ShortOfRoom {};

using Event = std::variant<Started, TimePassed, WorkWanted, ResultArrived, UnitLost, OwnerJobDone, Extended, RolledBack,
                           BlobLost, RoundRestarted, DroppedJobDone, ShortOfRoom>;

struct Offer {
  Job job;
  // Once progress has reached it, the unit's result may be deleted, unless it has been published.
  int64_t round = 0;
  int64_t tokens = 0;
};

// Runs on the owner's trainer, in the order asked. The tag comes back with its output.
struct OwnerJob {
  std::string tag;
  Job job;
  // A failure then comes back as empty output. Any other job is tried again, and stops the server in the end.
  bool may_fail = false;
};

struct NewHead {
  std::string line;
  Hash weights;
  std::vector<Hash> base;
  // The update that leads here from the line's last head, if one does.
  std::optional<Hash> update;
  // Otherwise only the units that need the line name it, so that the manifest stays small.
  bool listed = true;
};

// What stands for a loss that is not finite.
constexpr double ruined_loss = 1e9;

struct Measurement {
  std::string line;
  LossPoint point;
  // A measurement on all held-out rows is reported apart, since the points of the curve use only some of them.
  bool on_all_rows = false;
};

struct Progress {
  int64_t round = 0;
  int64_t rounds = 0;
  int64_t tokens = 0;
  int64_t target_tokens = 0;
  bool finished = false;
  // To which it can roll back.
  std::vector<int64_t> kept_rounds;
  // The rounds that a rollback has set aside. Once there are none, their updates and measurements are deleted.
  std::vector<int64_t> undone_rounds;
};

// A line's updates and measurements up to this round hold, and the later ones are set aside.
struct Rewind {
  std::string line;
  int64_t round = 0;
};

struct Decision {
  std::string state;
  // In answer to WorkWanted: a unit, or why there is none.
  std::optional<Offer> offer;
  std::string reason;
  bool too_slow = false;
  // Units whose results are no longer wanted. They still earn.
  std::vector<int64_t> withdrawn;
  // Units whose results seem to do harm, and how. They are audited.
  std::map<int64_t, std::string> suspects;
  // If it is not empty, training has diverged for this reason, and the project pauses.
  std::string divergence;
  std::vector<Rewind> rewound;
  std::vector<OwnerJob> jobs;
  std::vector<NewHead> heads;
  std::vector<Measurement> measurements;
  std::optional<Progress> progress;
  // Printable text that the model wrote. It replaces the last.
  std::optional<std::string> sample;
  // Results that are needed beyond their round, each until it is released.
  std::vector<Hash> kept;
  std::vector<Hash> released;
  // Blobs that may be deleted, once no audit and no job of the owner's reads them.
  std::vector<Hash> retired;
};

// The blobs that a method's state names, beyond the heads of its lines.
struct StateBlobs {
  // Training cannot go on without these.
  std::set<Hash> current;
  // These serve to go back to other rounds.
  std::set<Hash> kept;
  // The open round has made these, and has not published them yet.
  std::set<Hash> open;

  bool contains(const Hash& hash) const { return current.contains(hash) || kept.contains(hash) || open.contains(hash); }
};

class Method {
 public:
  virtual ~Method() = default;
  // `now` counts the seconds for which the project has been served and not paused.
  virtual Decision decide(const std::string& state, const Event& event, double now) const = 0;
  // The shards that whoever runs this job is likely to need next, and may fetch meanwhile. A twin gets the same.
  virtual std::vector<Hash> upcoming_shards(const std::string& /*state*/, const Job& /*job*/) const { return {}; }
  // Adds what only this method knows. The state is empty before the start.
  virtual void describe(const std::string& /*state*/, ProjectStatus& /*status*/) const {}
  // Whether honest deltas of one round point much the same way.
  virtual bool deltas_agree() const { return true; }
  // Whether it splits a unit for a crew.
  virtual bool splits_units() const { return false; }
  // The snapshots that together were the model after this round. Empty if it does not keep them.
  virtual std::vector<Hash> weights_at(const std::string& /*state*/, int64_t /*round*/) const { return {}; }
  virtual StateBlobs blobs_in(const std::string& /*state*/) const { return {}; }
};

}  // namespace lullwork
