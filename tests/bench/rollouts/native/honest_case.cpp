// Has honest rollouts of each back end and precision verified on another, and judged as a server would judge them.
// Each rollout is judged alone, which is the smallest sample that a unit can have.
#include <algorithm>

#include "core/jobs/comparison.h"
#include "core/storage/stored_job.h"
#include "core/tensors/files/rollouts.h"
#include "core/tokenizer/tokenizer.h"
#include "tests/bench/rollouts/native/cases.h"
#include "tests/bench/targets.h"

namespace lullwork {
namespace {

constexpr int64_t honest_samples = 4;

struct HonestTally {
  int64_t rollouts = 0;
  int64_t referred = 0;
  int64_t unproven = 0;
  int64_t convicted = 0;
  RolloutDeviation worst;
};

TrainerOptions on_cpu(const char* precision) { return {.precision = precision}; }
TrainerOptions on_vulkan(const char* precision) {
  return {.device = {TrainerDevice::Api::vulkan, "0"}, .precision = precision};
}

class Calibration {
 public:
  Calibration(const Path& model, const Path& data, int64_t max_tokens)
      : project_(make_project(scratch_.path() / "project", model, data,
                              {{"method", "generate"}, {"generate.max_tokens", std::to_string(max_tokens)}})),
        blobs_(ProjectFolder::blobs_in(project_.path())),
        job_{.model = whole_model(project_.settings().model, project_.data().first_weights, project_.data().base),
             .samples = honest_samples,
             .max_tokens = max_tokens,
             .temperature = 1,
             .stop = Tokenizer::from_folder(ProjectFolder::tokenizer_in(project_.path())).stop_tokens()} {}

  void add(const TrainerOptions& generator, const TrainerOptions& verifier, int64_t rollouts) {
    job_.prompts = {};
    append_rows(job_.prompts, project_.data().training, job_.first_number, rollouts / honest_samples);
    Trainer generating(generator);
    const Hash result = run_on_blobs(generating, job_, blobs_, {}).blobs.at("rollouts").hash;
    Trainer verifying(verifier);
    VerifyJob batch = empty_verification();
    int64_t number = 0;
    for (RolloutGroup& group : decode_rollouts(blobs_.read_verified(result)).groups) {
      Rows row;
      append_rows(row, job_.prompts, number++, 1);
      group.prompt = decode_rollouts(blobs_.read_verified(row[0].shard)).groups.at(row[0].first).prompt;
      for (const Rollout& rollout : group.rollouts) {
        batch.rollouts.blobs.push_back(
            blobs_.add(encode_rollouts({.groups = {{group.number, group.prompt, {rollout}}}})).hash);
        if (batch.rollouts.blobs.size() == max_verified_blobs)
          judge_all(verifying, std::exchange(batch, empty_verification()));
      }
    }
    if (!batch.rollouts.blobs.empty()) judge_all(verifying, batch);
    job_.first_number += number;
  }

  const HonestTally& report(const std::string& name) const {
    note(formatted(
        "{}: {} rollouts, {} referred, {} unproven, {} convicted; worst gap {:.2f}, summed gap {:.2f}, error {:.3f}",
        name, tally_.rollouts, tally_.referred, tally_.unproven, tally_.convicted, tally_.worst.worst_gap,
        tally_.worst.summed_gap, tally_.worst.log_prob_error));
    return tally_;
  }

 private:
  VerifyJob empty_verification() const {
    return {job_.model, {.tokens = max_rollout_tokens}, job_.temperature, job_.seed};
  }

  void judge_all(Trainer& verifier, const VerifyJob& batch) {
    const Scores scores = run_on_blobs(verifier, batch, blobs_, {}).scores;
    for (size_t i = 0; i < batch.rollouts.blobs.size(); ++i) {
      const RolloutDeviation found = VerifyJob::deviation_in(scores, i);
      RolloutDeviation& worst = tally_.worst;
      worst = {0, std::max(worst.worst_gap, found.worst_gap), std::max(worst.summed_gap, found.summed_gap),
               std::max(worst.log_prob_error, found.log_prob_error)};
      ++tally_.rollouts;
      if (judge_deviation(found).finding != Comparison::Finding::same) refer(batch.rollouts.blobs[i]);
    }
  }

  void refer(const Hash& sample) {
    VerifyJob check = empty_verification();
    check.rollouts.blobs = {sample};
    const auto replay = [&](Trainer& trainer) {
      return check.fingerprint({.scores = run_on_blobs(trainer, check, blobs_, {}).scores}, 0);
    };
    Replays replays{replay(referee_)};
    if (!judge(job_, {}, replays)) replays.second = replay(second_referee_);
    const Comparison ruling = judge(job_, {}, replays).value_or(Comparison());
    ++tally_.referred;
    tally_.unproven += ruling.finding == Comparison::Finding::unclear ? 1 : 0;
    tally_.convicted += ruling.finding == Comparison::Finding::different ? 1 : 0;
    if (ruling.finding != Comparison::Finding::same) note("Not cleared: " + ruling.detail);
  }

  ScratchFolder scratch_;
  ProjectFolder project_;
  BlobFolder blobs_;
  RolloutJob job_;
  Trainer referee_{on_cpu("fp32")};
  Trainer second_referee_{on_cpu("bf16")};
  HonestTally tally_;
};

}  // namespace

void honest_case(const BenchInputs& inputs) {
  note("Vulkan runs on lavapipe, which is too slow for many rollouts of the two larger models.");
  std::vector<HonestTally> tallies;
  {
    Calibration chat(inputs.chat_model, inputs.questions, 64);
    chat.add(on_cpu("bf16"), on_cpu("fp32"), 96);
    chat.add(on_cpu("fp32"), on_cpu("bf16"), 48);
    chat.add(on_cpu("fp16"), on_cpu("bf16"), 48);
    chat.add(on_vulkan("fp16"), on_cpu("fp32"), 8);
    tallies.push_back(chat.report("SmolLM2-135M-Instruct"));
  }
  {
    Calibration second(inputs.second_model, inputs.questions, 64);
    second.add(on_cpu("bf16"), on_cpu("fp32"), 64);
    second.add(on_cpu("fp16"), on_cpu("fp32"), 64);
    tallies.push_back(second.report("distilgpt2"));
  }
  Calibration tiny(inputs.tiny_model, inputs.tiny_questions, 6);
  const std::vector devices = {on_cpu("fp32"),    on_vulkan("bf16"), on_cpu("fp16"),
                               on_vulkan("fp32"), on_cpu("bf16"),    on_vulkan("fp16")};
  for (size_t i = 0; i < devices.size(); ++i) tiny.add(devices[i], devices[(i + 1) % devices.size()], 288);
  tallies.push_back(tiny.report("The model of sums"));

  HonestTally all;
  for (const HonestTally& tally : tallies) {
    all.rollouts += tally.rollouts;
    all.convicted += tally.convicted;
  }
  require(all.rollouts >= 2000, "there are 2,000 honest rollouts");
  at_most(formatted("Convictions among {} honest rollouts", with_commas(all.rollouts)),
          static_cast<double>(all.convicted), 0);
}

}  // namespace lullwork
