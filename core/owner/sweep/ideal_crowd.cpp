#include "core/owner/sweep/ideal_crowd.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "core/methods/catalogue.h"
#include "core/tensors/codecs/delta_codec.h"

namespace lullwork {
namespace {

// No unit is too long for a device this fast, in tokens a second.
constexpr double any_speed = 1e10;

class IdealCrowd {
 public:
  IdealCrowd(std::unique_ptr<Method> method, const BlobFolder& prepared, Trainer& trainer, std::stop_token stop)
      : method_(std::move(method)), prepared_(prepared), trainer_(trainer), stop_(std::move(stop)) {}

  CrowdOutcome run(int64_t volunteers, const Rows& held_out, const ProgressCallback& report) {
    tell(Started{});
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
  Decision tell(const Event& event) {
    // No time passes, so no unit is ever overdue.
    Decision decision = method_->decide(state_, event, 0);
    state_ = decision.state;
    jobs_.insert(jobs_.end(), decision.jobs.begin(), decision.jobs.end());
    for (const NewHead& head : decision.heads) {
      if (head.update) outcome_.bytes += at_work_ * size_or_zero(made_.path_of(*head.update));
      if (head.update) spent_.push_back(*head.update);
    }
    for (const std::string& hash : decision.retired) made_.remove(hash);
    if (decision.progress) progress_ = *decision.progress;
    return decision;
  }

  OwnerJobDone run_job(const Job& job) {
    TrainerRequest request{.job = job};
    for (const std::string& hash : input_blobs(job))
      request.files[hash] = (made_.has(hash) ? made_ : prepared_).path_of(hash);
    const StoredOutput output = run_into(trainer_, std::move(request), made_, stop_, {});
    OwnerJobDone done{.scores = output.scores, .ids = output.ids};
    for (const auto& [name, blob] : output.blobs) done.blobs[name] = blob.hash;
    return done;
  }

  void run_owner_job() {
    const OwnerJob work = jobs_.front();
    jobs_.pop_front();
    // What may fail is only for show.
    OwnerJobDone done = work.may_fail ? OwnerJobDone() : run_job(work.job);
    const auto* const evaluation = std::get_if<EvaluateJob>(&work.job);
    done.tag = work.tag;
    const Decision decision = tell(done);
    if (evaluation != nullptr && !decision.measurements.empty() && !decision.measurements.front().on_all_rows)
      last_model_ = evaluation->model;
  }

  void train_round(int64_t volunteers) {
    for (const std::string& hash : std::exchange(spent_, {})) made_.remove(hash);
    std::map<int64_t, Job> units;
    for (int64_t others = volunteers - 1; others >= 0; --others) {
      const WorkWanted wanted{++last_unit_, any_speed, std::vector<double>(others, any_speed)};
      if (const std::optional<Offer> offer = tell(wanted).offer) units.emplace(wanted.unit, offer->job);
    }
    if (units.empty()) fail("The method has neither a unit to offer nor a job to run, and has not finished.");
    at_work_ = std::ssize(units);
    outcome_.most_at_work = std::max(outcome_.most_at_work, at_work_);
    for (const auto& [unit, job] : units) {
      const OwnerJobDone done = run_job(job);
      for (const auto& [name, hash] : done.blobs) {
        outcome_.bytes += size_or_zero(made_.path_of(hash));
        spent_.push_back(hash);
      }
      tell(ResultArrived{unit, done.blobs, done.scores});
    }
  }

  std::unique_ptr<Method> method_;
  const BlobFolder& prepared_;
  Trainer& trainer_;
  std::stop_token stop_;
  ScratchFolder scratch_{prepared_.incoming_folder()};
  BlobFolder made_{scratch_.path()};
  std::string state_;
  std::deque<OwnerJob> jobs_;
  Progress progress_;
  ModelRef last_model_;
  // Deltas and updates, which the next round no longer needs.
  std::vector<std::string> spent_;
  int64_t last_unit_ = 0;
  int64_t at_work_ = 0;
  CrowdOutcome outcome_;
};

}  // namespace

CrowdOutcome run_ideal_crowd(const std::string& method, MethodConfig plan, const BlobFolder& prepared, Trainer& trainer,
                             const std::stop_token& stop, const ProgressCallback& progress) {
  // The method's own measurements are not wanted, so they get one row. The last round is measured on all rows.
  const Rows held_out = std::exchange(plan.held_out, {});
  append_rows(plan.held_out, held_out, 0, plan.tries_updates ? row_count(held_out) : 1);
  plan.recipe.sample_rows = 1;
  const int64_t volunteers = plan.volunteers;
  try {
    return IdealCrowd(find_method(method)(std::move(plan)), prepared, trainer, stop)
        .run(volunteers, held_out, progress);
  } catch (const NotFinite&) {
    return {};
  }
}

}  // namespace lullwork
