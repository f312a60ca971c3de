// Tests how rollouts are sampled, verified and trained on, with libtorch's CPU and the reference back end.
#include <cmath>

#include "core/engine/jobs/job_inputs.h"
#include "core/engine/reference/reference_device.h"
#include "core/engine/sampling/batch_sampler.h"
#include "core/engine/torch/torch_device.h"
#include "core/jobs/comparison.h"
#include "core/tensors/files/safetensors.h"
#include "core/tensors/simd/gumbel.h"
#include "tests/core/engine/sample_models.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

using Finding = Comparison::Finding;
using Groups = std::vector<RolloutGroup>;

// A larger head makes the model about as sure of its next token as a trained one is.
void sharpen(SampleModel& sample) {
  TensorSet weights = decode_safetensors(sample.blobs.at("weights"));
  for (float& value : weights.at("lm_head.weight").values) value *= 5;
  sample.blobs["weights"] = encode_safetensors(weights);
}

}  // namespace

class TestSampling : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() { cpu_ = open_torch_cpu({}); }

  void the_noise_draws_tokens_as_often_as_their_softmax_says() {
    constexpr std::array probabilities = {0.6, 0.25, 0.1, 0.045, 0.005};
    constexpr int64_t draws = 200'000;
    std::array<double, probabilities.size()> counts{};
    for (int64_t i = 0; i < draws; ++i) {
      const uint64_t key = noise_key(1, i / 400, i / 20 % 20, i % 20);
      std::array<double, probabilities.size()> sums{};
      for (uint32_t token = 0; token < sums.size(); ++token) {
        const float uniform = uniform_for_token(static_cast<uint32_t>(key), static_cast<uint32_t>(key >> 32), token);
        sums.at(token) = std::log(probabilities.at(token)) + gumbel_noise(uniform);
      }
      ++counts.at(std::ranges::max_element(sums) - sums.begin());
    }
    for (size_t token = 0; token < counts.size(); ++token) {
      const double expected = draws * probabilities.at(token);
      QCOMPARE_LT(std::abs(counts.at(token) - expected), 4 * std::sqrt(expected));
    }
  }

  void every_family_samples_what_a_plain_forward_pass_would() {
    const Device reference = open_reference_cpu({}, 1);
    for (const auto& [name, shape] : awkward_shapes()) {
      SampleModel sample(shape);
      for (const double temperature : {0.0, 0.7}) {
        RolloutJob job = sample.rollout_job(14, 3);
        job.temperature = temperature;
        const Groups groups = sample.generate(cpu_, job);
        QVERIFY2(ids_in(groups) == ids_in(sample.generate(reference, job)), name.c_str());
        const RolloutDeviation found = sample.deviation(reference, job, groups);
        QCOMPARE_GT(found.tokens, 100);
        QVERIFY2(found.worst_gap < 1e-3 && found.log_prob_error < 1e-3, name.c_str());
      }
    }
  }

  void an_answer_depends_on_its_seed_and_number_and_not_on_the_batch() {
    SampleModel sample(awkward_llama);
    RolloutJob job = sample.rollout_job(9, 4);
    const Groups expected = sample.generate(cpu_, job);
    const auto answers = ids_in(expected);
    QCOMPARE_GT(std::set(answers.begin(), answers.end()).size(), 30U);

    const JobContext context{cpu_, [&](const Hash& hash) -> std::string_view { return sample.blobs.at(hash.hex()); }};
    const DeviceModel model = model_for_inference(sample.model, context);
    for (const int64_t batch_size : {1, 3, 7, 36}) {
      Groups groups = expected;
      sample_rollouts(model, job, groups, batch_size, [](int64_t, int64_t) {});
      QVERIFY(ids_in(groups) == answers);
    }
    job.prompts = {{Hash("prompts"), 5, 1}};
    job.first_number = 5;
    QVERIFY(ids_in(sample.generate(cpu_, job)) == ids_in({expected[5]}));
    ++job.seed;
    QVERIFY(ids_in(sample.generate(cpu_, job)) != ids_in({expected[5]}));
  }

  void verification_passes_other_precisions_and_fails_each_cheat() {
    SampleModel sample(awkward_llama);
    sharpen(sample);
    const RolloutJob job = sample.rollout_job(8, 2);
    const auto finding = [&](const Groups& groups) {
      return judge_deviation(sample.deviation(cpu_, job, groups)).finding;
    };
    for (const Precision precision : {Precision::bf16, Precision::fp16})
      QVERIFY(finding(sample.generate(open_reference_cpu({.precision = precision}, 1), job)) == Finding::same);

    RolloutJob other_seed = job;
    ++other_seed.seed;
    QVERIFY(finding(sample.generate(cpu_, other_seed)) == Finding::different);
    RolloutJob fewer_layers = job;
    --fewer_layers.model.end_layer;
    QVERIFY(finding(sample.generate(cpu_, fewer_layers)) == Finding::different);

    Groups edited = sample.generate(cpu_, job);
    std::vector<uint32_t>& ids = edited[3].rollouts[1].ids;
    ids.back() = ids.back() == job.stop[0] ? job.stop[1] : job.stop[0];
    QVERIFY(finding(edited) == Finding::different);
  }

  void a_verifier_that_runs_no_pass_or_covers_for_a_cheat_is_found_out() {
    SampleModel sample(awkward_llama);
    sharpen(sample);
    const RolloutJob job = sample.rollout_job(8, 2);
    Groups groups = sample.generate(cpu_, job);
    for (const bool is_forged : {false, true}) {
      groups[0].number += is_forged ? 100 : 0;
      const VerifyJob check{sample.model, sample.store(groups), job.temperature, job.seed};
      Scores honest = sample.run(cpu_, check).scores;
      const Fingerprint replayed = check.fingerprint({.scores = honest}, 0);
      const auto finding = [&](const Scores& claimed) {
        return compare(check, check.fingerprint({.scores = claimed}, 0), replayed).finding;
      };
      QVERIFY(finding(sample.run(open_reference_cpu({.precision = Precision::bf16}, 1), check).scores) ==
              Finding::same);
      QVERIFY(finding(VerifyJob::scores_for({{.tokens = 1}}, {})) == Finding::different);
      honest["worst_gap.0"] = is_forged ? 0 : 9;
      honest["summed_gap.0"] = 0;
      QVERIFY(finding(honest) == Finding::different);
    }
  }

  void a_step_makes_rewarded_answers_likelier_unless_the_clip_holds() {
    SampleModel sample(awkward_llama);
    RolloutJob job = sample.rollout_job(1, 2);
    job.stop.clear();
    Groups groups = sample.generate(cpu_, job);
    groups[0].rollouts[1].reward = 1;
    const auto delta_of = [&](const Groups& rewarded) {
      const JobOutput output = sample.run(cpu_, PolicyGradientJob{.model = sample.model,
                                                                  .rollouts = sample.store(rewarded),
                                                                  .rate_scales = {0.1},
                                                                  .optimiser = {.muon_decay = 0, .adam_decay = 0}});
      return output.blobs.at("delta");
    };
    const std::string delta = delta_of(groups);

    // These rollouts say that the better answer has become much likelier since, and the worse one much less likely.
    Groups stale = groups;
    for (Rollout& rollout : stale[0].rollouts) {
      for (float& log_prob : rollout.log_probs) log_prob += rollout.reward > 0 ? -1 : 1;
    }
    const std::string clipped = delta_of(stale);
    QCOMPARE(CodedDelta(clipped).largest_magnitude(), 0);

    const auto loss_of = [&](size_t answer) {
      Shard shard{.row_length = awkward_llama.context + 1};
      for (const uint32_t id : groups[0].prompt) shard.tokens.push_back({.id = id, .scored = false});
      for (const uint32_t id : groups[0].rollouts[answer].ids) shard.tokens.push_back({.id = id, .scored = true});
      shard.tokens.resize(shard.row_length, {.scored = false});
      sample.blobs["rows"] = encode_shard(shard);
      return sample.run(cpu_, EvaluateJob{sample.model, {{Hash("rows"), 0, 1}}}).scores.at("loss");
    };
    const std::array before = {loss_of(0), loss_of(1)};
    TensorSet weights = decode_safetensors(sample.blobs.at("weights"));
    CodedDelta(delta).add_to(weights, -1);
    sample.blobs["weights"] = encode_safetensors(weights);
    QCOMPARE_GT(loss_of(0), before[0] + 0.01);
    QCOMPARE_LT(loss_of(1), before[1] - 0.01);
  }

  void inputs_that_do_not_fit_the_job_are_refused() {
    SampleModel sample(awkward_llama);
    RolloutJob job = sample.rollout_job(4, 1);
    RolloutSet set = sample.store(sample.generate(cpu_, job));
    QCOMPARE_GT(--set.tokens, 0);
    VERIFY_FAILS(sample.run(cpu_, VerifyJob{sample.model, set}), "tokens");
    job.max_tokens = awkward_llama.context - 1;
    VERIFY_FAILS(sample.run(cpu_, job), "leaves no room");
    job.prompts[0].count = 5;
    VERIFY_FAILS(sample.run(cpu_, job), "has 4 prompts");
  }

 private:
  Device cpu_;
};

QTEST_GUILESS_MAIN(TestSampling)
#include "test_sampling.moc"
