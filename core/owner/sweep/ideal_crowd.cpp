#include "core/owner/sweep/ideal_crowd.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "core/tensors/not_finite.h"

namespace lullwork {
namespace {

// At this speed, in tokens a second, no unit is too long for a device.
constexpr double unlimited_speed = 1e10;

class IdealCrowd {
 public:
  IdealCrowd(std::unique_ptr<Method> method, const BlobFolder& prepared, Trainer& trainer, std::stop_token stop)
      : method_(std::move(method)), prepared_(prepared), trainer_(trainer), stop_(std::move(stop)) {}

  CrowdOutcome run(int64_t volunteers, const Rows& held_out, const ProgressCallback& report) {
    dispatch(Started{});
    while (!progress_.finished) {
      if (jobs_.empty()) {
        train_round(volunteers);
      } else {
        run_owner_job();
      }
      report(static_cast<double>(progress_.tokens) / static_cast<double>(progress_.target_tokens));
    }
    outcome_.rounds = progress_.rounds;
    // The baseline is measured after its last step, so the crowd is measured after its last round, and not its best.
    const Scores scores = run_job(EvaluateJob{last_model_, held_out}).scores;
    if (scores.contains("loss")) outcome_.loss = scores.at("loss");
    return outcome_;
  }

 private:
  Decision dispatch(const Event& event) {
    // No time passes, so no unit is ever overdue.
    Decision decision = method_->decide(state_, event, 0);
    state_ = decision.state;
    jobs_.insert(jobs_.end(), decision.jobs.begin(), decision.jobs.end());
    for (const NewHead& head : decision.heads) {
      if (!head.update) continue;
      outcome_.traffic_bytes += at_work_ * size_or_zero(outputs_.path_of(*head.update));
      obsolete_.push_back(*head.update);
    }
    for (const Hash& hash : decision.retired) outputs_.remove(hash);
    if (decision.progress) progress_ = *decision.progress;
    return decision;
  }

  OwnerJobDone run_job(const Job& job) {
    TrainerRequest request{.job = job};
    for (const Hash& hash : input_blobs(job))
      request.files[hash] = (outputs_.has(hash) ? outputs_ : prepared_).path_of(hash);
    const StoredOutput output = run_into(trainer_, std::move(request), outputs_, stop_, {});
    OwnerJobDone done{.scores = output.scores, .ids = output.ids};
    for (const auto& [name, blob] : output.blobs) done.blobs[name] = blob.hash;
    return done;
  }

  void run_owner_job() {
    const OwnerJob owner_job = jobs_.front();
    jobs_.pop_front();
    // A job that may fail only makes a sample of text, which a sweep does not show.
    OwnerJobDone done = owner_job.may_fail ? OwnerJobDone() : run_job(owner_job.job);
    const auto* const evaluation = std::get_if<EvaluateJob>(&owner_job.job);
    done.tag = owner_job.tag;
    const Decision decision = dispatch(done);
    if (evaluation != nullptr && !decision.measurements.empty() && !decision.measurements.front().on_all_rows)
      last_model_ = evaluation->model;
  }

  void train_round(int64_t volunteers) {
    for (const Hash& hash : std::exchange(obsolete_, {})) outputs_.remove(hash);
    std::map<int64_t, Job> units;
    for (int64_t others = volunteers - 1; others >= 0; --others) {
      const WorkWanted wanted{++last_unit_, unlimited_speed, std::vector<double>(others, unlimited_speed)};
      if (const std::optional<Offer> offer = dispatch(wanted).offer) units.emplace(wanted.unit, offer->job);
    }
    if (units.empty()) fail("The method has neither a unit to offer nor a job to run, and has not finished.");
    at_work_ = std::ssize(units);
    outcome_.most_at_work = std::max(outcome_.most_at_work, at_work_);
    for (const auto& [unit, job] : units) {
      const OwnerJobDone done = run_job(job);
      for (const auto& [name, hash] : done.blobs) {
        outcome_.traffic_bytes += size_or_zero(outputs_.path_of(hash));
        obsolete_.push_back(hash);
      }
      dispatch(ResultArrived{unit, done.blobs, done.scores});
    }
  }

  std::unique_ptr<Method> method_;
  const BlobFolder& prepared_;
  Trainer& trainer_;
  std::stop_token stop_;
  ScratchFolder scratch_{prepared_.incoming_folder()};
  BlobFolder outputs_{scratch_.path()};
  std::string state_;
  std::deque<OwnerJob> jobs_;
  Progress progress_;
  ModelRef last_model_;
  // These deltas and updates are deleted when the next round begins.
  std::vector<Hash> obsolete_;
  int64_t last_unit_ = 0;
  int64_t at_work_ = 0;
  CrowdOutcome outcome_;
};

}  // namespace

CrowdOutcome run_ideal_crowd(const MethodSpec& method, MethodConfig config, const BlobFolder& prepared,
                             Trainer& trainer, const std::stop_token& stop, const ProgressCallback& progress) {
  // The sweep does not need the method's own measurements, so they get one row, unless the method uses them to try its
  // updates. The last round is measured on all rows.
  const Rows held_out = std::exchange(config.held_out, {});
  append_rows(config.held_out, held_out, 0, config.tries_updates ? row_count(held_out) : 1);
  config.recipe.sample_rows = 1;
  const int64_t volunteers = config.volunteers;
  try {
    return IdealCrowd(method.make(std::move(config)), prepared, trainer, stop).run(volunteers, held_out, progress);
  } catch (const NotFinite&) {
    return {};
  }
}

}  // namespace lullwork
