// Tests what the kinds of job tell a server and a volunteer about their inputs, their outputs and their screening.
#include <cmath>

#include "core/base/random.h"
#include "core/jobs/comparison.h"
#include "core/tensors/files/rollouts.h"
#include "tests/core/jobs/example_jobs.h"
#include "tests/support/checks.h"

using namespace lullwork;

// The next types derive from real kinds, to show that the concept refuses a kind that lacks a member.
// NOLINTBEGIN(bugprone-crtp-constructor-accessibility, bugprone-derived-method-shadowing-base-method)
template <class Kind, class Base>
struct DerivedKind : Base {
  static Kind from_json(const Json& json);
};

struct Unchanged : DerivedKind<Unchanged, TrainJob> {
  Json to_json() const;
};
struct WithoutScreening : DerivedKind<WithoutScreening, TrainJob> {
  Json to_json() const;
  ScreeningRule screening() const = delete;
};
struct OpenedToVolunteers : DerivedKind<OpenedToVolunteers, InspectJob> {
  static constexpr RunBy run_by = RunBy::anybody;
  Json to_json() const;
};
// NOLINTEND(bugprone-crtp-constructor-accessibility, bugprone-derived-method-shadowing-base-method)
static_assert(JobKind<Unchanged> && !JobKind<WithoutScreening> && !JobKind<OpenedToVolunteers>);

namespace {

using Finding = Comparison::Finding;

Tensor random_tensor(const Shape& shape, Random& random) {
  Tensor tensor{shape, std::vector<float>(element_count(shape))};
  for (float& value : tensor.values) value = static_cast<float>(random.normal());
  return tensor;
}

// Makes an output that is well formed, and that differs from seed to seed as unrelated work would.
JobOutput random_output(const Job& job, uint64_t seed) {
  Random random(seed);
  JobOutput output;
  for (const std::string& name : expected_output(job).scores)
    output.scores[name] = (10 * static_cast<double>(seed)) + random.uniform();
  const auto add_delta = [&](const Layout& layout) {
    TensorSet delta;
    for (const auto& [name, shape] : layout) delta[name] = random_tensor(shape, random);
    output.blobs["delta"] = encode_delta(delta);
  };
  if (const auto* const train = std::get_if<TrainJob>(&job)) add_delta(train->trained_layout());
  if (const auto* const policy = std::get_if<PolicyGradientJob>(&job)) add_delta(trained_layout(policy->model.shape));
  if (const auto* const pass = std::get_if<PassJob>(&job)) {
    for (const auto& blob : pass->output_layouts()) {
      const auto make = [&](const std::string& name) { return random_tensor(blob.second.at(name), random); };
      output.blobs[blob.first] = pack(blob.second, make, pass->bits);
    }
  }
  return output;
}

std::vector<Job> volunteer_jobs() {
  std::vector<Job> jobs;
  for (const ExampleJob& example : example_jobs()) {
    if (example.is_for_volunteers) jobs.push_back(example.job);
  }
  return jobs;
}

// A result of rollouts is neither screened nor replayed. test_sampling shows how it is verified.
std::vector<Job> replayed_jobs() {
  std::vector<Job> jobs = volunteer_jobs();
  std::erase_if(jobs, [](const Job& job) { return !can_be_replayed(job); });
  return jobs;
}

}  // namespace

class TestJobKinds : public QObject {
  Q_OBJECT

 private slots:
  void every_kind_names_each_input_once_and_in_order() {
    for (const ExampleJob& example : example_jobs()) {
      std::string digits;
      for (const Hash& hash : input_blobs(example.job)) digits += hash.hex().front();
      QCOMPARE(digits, example.inputs);
    }
  }

  void the_owners_jobs_are_refused_as_units() {
    for (const ExampleJob& example : example_jobs()) {
      if (example.is_for_volunteers) continue;
      VERIFY_FAILS(profile_of(example.job), "is not for volunteers");
      VERIFY_FAILS(expected_output(example.job), "is not for volunteers");
      VERIFY_FAILS(screening_of(example.job), "is not for volunteers");
    }
  }

  void a_volunteer_can_bound_every_input_of_a_unit() {
    for (const Job& job : volunteer_jobs()) {
      const JobProfile profile = profile_of(job);
      BlobSet bounded = BlobSet::of(profile.model, profile.rows);
      for (const InputLimit& limit : profile.extra_input_limits) bounded.add(limit.blob);
      QVERIFY(bounded.sorted() == input_blobs(job));
    }
  }

  void every_result_that_has_tensors_is_screened() {
    for (const Job& job : replayed_jobs())
      QCOMPARE(screening_of(job).expected_norm > 0, !expected_output(job).blob_sizes.empty());
  }

  void screening_follows_the_learning_rates_or_the_rows() {
    TrainJob train{.model = example_model(), .rate_scales = {0.5, 1}, .optimiser = {.muon_rate = 0.5}};
    QCOMPARE(screening_of(train).expected_norm, 0.75);
    QCOMPARE(screening_of(train).copy_threshold, 0.95);
    train.trainable = {"lm_head"};
    QCOMPARE(screening_of(train).copy_threshold, 0.995);
    const PassJob pass{example_model(), example_rows()};
    QCOMPARE(screening_of(pass).expected_norm, std::pow(6.0, 0.75));
    QCOMPARE(screening_of(pass).copy_threshold, 0.9999);
  }

  void an_output_must_be_complete() {
    for (const Job& job : replayed_jobs()) {
      const JobOutput output = random_output(job, 1);
      check_output(job, output);
      for (const auto& [name, size] : expected_output(job).blob_sizes)
        QCOMPARE(std::ssize(output.blobs.at(name)), size);
      VERIFY_FAILS(check_output(job, {}), "The result lacks");
    }
  }

  void rollouts_must_be_complete_and_end_where_they_should() {
    const RolloutJob job{
        .model = example_model(), .prompts = {{example_hash('c'), 0, 2}}, .max_tokens = 3, .stop = {9}};
    const auto check = [&](const std::vector<std::vector<uint32_t>>& answers) {
      Rollouts result;
      for (const std::vector<uint32_t>& ids : answers)
        result.groups.push_back({.rollouts = {{.ids = ids, .log_probs = std::vector<float>(ids.size())}}});
      check_output(job, {.blobs = {{"rollouts", encode_rollouts(result)}}});
    };
    check({{1, 9}, {1, 2, 3}});
    VERIFY_FAILS(check({{1, 9}}), "answers 1 prompts");
    VERIFY_FAILS(check({{1, 9}, {1, 2}}), "does not end");
    VERIFY_FAILS(check({{9, 1, 9}, {9}}), "does not end");
    VERIFY_FAILS(check({{1, 2, 3, 9}, {9}}), "does not end");
    VERIFY_FAILS(check({{256, 9}, {9}}), "the vocabulary has 256 ids");
    VERIFY_FAILS(check_output(job, {}), "The result lacks");
    const RolloutGroup with_prompt{.prompt = {1}, .rollouts = {{.ids = {9}, .log_probs = {0}}}};
    VERIFY_FAILS(check_output(job, {.blobs = {{"rollouts", encode_rollouts({.groups = {with_prompt, with_prompt}})}}}),
                 "repeats a prompt");
  }

  void a_result_matches_itself_and_not_other_work() {
    for (const Job& job : replayed_jobs()) {
      const Fingerprint honest = fingerprint_of(job, random_output(job, 1), 9);
      const Fingerprint other = fingerprint_of(job, random_output(job, 2), 9);
      QVERIFY(compare(job, honest, honest).finding == Finding::same);
      QVERIFY(compare(job, other, honest).finding == Finding::different);
      QVERIFY(judge(job, other, {honest, honest}).value_or(Comparison()).finding == Finding::different);
    }
  }
};

QTEST_GUILESS_MAIN(TestJobKinds)
#include "test_job_kinds.moc"
