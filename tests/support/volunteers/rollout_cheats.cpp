#include "tests/support/volunteers/rollout_cheats.h"

#include <algorithm>

#include "core/base/clock.h"
#include "core/owner/project/project_folder.h"
#include "core/storage/stored_job.h"
#include "core/tensors/files/rollouts.h"
#include "core/volunteer/projects/project_client.h"
#include "core/volunteer/projects/project_errors.h"

namespace lullwork {
namespace {

// Both cheats change one token in the middle of each answer, and leave all else as the model wrote it.
void tamper_with(Rollout& rollout, RolloutCheat cheat, const RolloutJob& job) {
  if (rollout.ids.size() < 2) return;
  const size_t middle = (rollout.ids.size() - 1) / 2;
  if (cheat == RolloutCheat::early_stop) {
    rollout.ids.resize(middle + 1);
    rollout.log_probs.resize(middle + 1);
    rollout.ids.back() = job.stop.at(0);
    return;
  }
  do {
    rollout.ids[middle] = (rollout.ids[middle] + 1) % static_cast<uint32_t>(job.model.shape.vocabulary);
  } while (std::ranges::count(job.stop, rollout.ids[middle]) > 0);
}

class RolloutVolunteer {
 public:
  RolloutVolunteer(const Invite& invite, const RolloutScript& script)
      : script_(script),
        project_key_(invite.project_key),
        client_(invite, curl_transport),
        trainer_({.threads = 1, .background = true, .precision = script.precision}) {}

  WorkRecord work(const std::stop_token& stop) {
    const double speed =
        trainer_.run({MeasureJob{.shape = client_.manifest().model, .generates = true}}).scores.at("tokens_per_second");
    try {
      for (const Stopwatch age; !stop.stop_requested();) {
        if (age.seconds() > 1500) fail("The project did not end in time.");
        const Assignment assignment = client_.lease(key_, {"cpu", speed, 2});
        if (assignment.manifest.finished) break;
        if (!assignment.unit) continue;
        answer(*assignment.unit);
        sleep_for(script_.rest_seconds, stop);
      }
    } catch (const NotAdmitted&) {
      return record_;
    }
    return record_;
  }

 private:
  bool cheats_in(const Unit& unit) {
    const bool suits = script_.cheat == RolloutCheat::lazy_verifier ? std::holds_alternative<VerifyJob>(unit.job)
                                                                    : std::holds_alternative<RolloutJob>(unit.job);
    if (script_.cheat == RolloutCheat::none || !suits) return false;
    return !script_.is_turncoat || client_.credit_report({record_.key, unit.id}).standing == Standing::trusted;
  }

  JobOutput compute(const Job& job) {
    TrainerRequest request{.job = job};
    for (const Hash& hash : input_blobs(job)) {
      const bool is_own = !cache_.has(hash);
      request.files[hash] = (is_own ? ProjectFolder::blobs_in(script_.quantised_project) : cache_).path_of(hash);
    }
    return run_in_memory(trainer_, request, cache_, {}, {});
  }

  Rollouts generate(const RolloutJob& job) { return decode_rollouts(compute(job).blobs.at("rollouts")); }

  // Of the assigned answer and one from another seed, this keeps the likelier.
  Rollouts hand_picked(RolloutJob job) {
    Rollouts picked = generate(job);
    ++job.seed;
    const Rollouts others = generate(job);
    const auto likelihood = [](const Rollout& rollout) {
      return std::reduce(rollout.log_probs.begin(), rollout.log_probs.end());
    };
    for (size_t group = 0; group < picked.groups.size(); ++group) {
      for (Rollout& rollout : picked.groups[group].rollouts)
        rollout = std::ranges::max(rollout, others.groups[group].rollouts[rollout.index], {}, likelihood);
    }
    return picked;
  }

  Rollouts dishonest_rollouts(RolloutJob job) {
    if (script_.cheat == RolloutCheat::hand_picked) return hand_picked(job);
    if (script_.cheat == RolloutCheat::other_model) --job.model.end_layer;
    if (script_.cheat == RolloutCheat::cheaper_model) {
      const ProjectFolder quantised(script_.quantised_project);
      job.model = whole_model(quantised.settings().model, quantised.data().first_weights, quantised.data().base);
    }
    Rollouts result = generate(job);
    if (script_.cheat != RolloutCheat::edited_token && script_.cheat != RolloutCheat::early_stop) return result;
    for (RolloutGroup& group : result.groups) {
      for (Rollout& rollout : group.rollouts) tamper_with(rollout, script_.cheat, job);
    }
    return result;
  }

  JobOutput dishonest_output(const Job& job) {
    if (const auto* const verification = std::get_if<VerifyJob>(&job))
      return {.scores = VerifyJob::scores_for(
                  std::vector<RolloutDeviation>(verification->rollouts.blobs.size(), {.tokens = 1}), {})};
    return {.blobs = {{"rollouts", encode_rollouts(dishonest_rollouts(std::get<RolloutJob>(job)))}}};
  }

  void answer(const Unit& unit) {
    const bool cheats = cheats_in(unit);
    try {
      for (const BlobRef& blob : unit.inputs) {
        if (!cache_.has(blob.hash)) client_.download(blob, cache_, {});
      }
      const JobOutput output = cheats ? dishonest_output(unit.job) : compute(unit.job);
      Result result{.unit = unit.id, .scores = output.scores};
      for (const auto& [name, bytes] : output.blobs) result.blobs[name] = cache_.add(bytes);
      client_.deliver(key_, sign(key_, project_key_, result), cache_, {});
    } catch (const Refusal&) {
      // The volunteer was convicted in the meantime, or the unit is no longer needed.
      return;
    }
    ++record_.units;
    if (cheats) record_.bad_units.push_back(unit.id);
  }

  RolloutScript script_;
  PublicKey project_key_;
  ScratchFolder scratch_;
  BlobFolder cache_{scratch_.path() / "cache"};
  SigningKey key_ = SigningKey::generate();
  WorkRecord record_{key_.public_key()};
  ProjectClient client_;
  Trainer trainer_;
};

}  // namespace

WorkRecord run_rollout_volunteer(const Invite& invite, const RolloutScript& script, const std::stop_token& stop) {
  return RolloutVolunteer(invite, script).work(stop);
}

}  // namespace lullwork
