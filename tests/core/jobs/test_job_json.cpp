// Pins the JSON of every kind of job, which ledgers store and which older clients read.
#include <nlohmann/json.hpp>
#include <set>

#include "core/base/error.h"
#include "core/jobs/job_json.h"
#include "core/jobs/trainer_messages.h"
#include "tests/core/jobs/example_jobs.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

// Reads the first example of a kind with one field replaced.
Job read_with(std::string_view kind, const char* key, const Json& value) {
  for (const ExampleJob& example : example_jobs()) {
    if (kind_of(example.job) != kind) continue;
    Json json = job_to_json(example.job);
    json[key] = value;
    return job_from_json(json);
  }
  fail("No example has the kind {}.", kind);
}

}  // namespace

class TestJobJson : public QObject {
  Q_OBJECT

 private slots:
  void every_kind_has_an_example() {
    std::set<size_t> kinds;
    for (const ExampleJob& example : example_jobs()) kinds.insert(example.job.index());
    QCOMPARE(kinds.size(), std::variant_size_v<Job>);
  }

  void every_kind_is_written_with_its_pinned_keys() {
    for (const ExampleJob& example : example_jobs())
      QVERIFY2(job_to_json(example.job) == expand_example(example.json), job_to_text(example.job).c_str());
  }

  void every_kind_is_read_back_as_it_was_written() {
    for (const ExampleJob& example : example_jobs()) {
      QVERIFY2(job_from_json(expand_example(example.json)) == example.job, example.json.c_str());
      QVERIFY2(job_from_text(job_to_text(example.job)) == example.job, example.json.c_str());
    }
  }

  void an_unknown_kind_asks_for_an_update() {
    QVERIFY_THROWS_EXCEPTION(NewerFormat, read_with("train", "kind", "distil"));
  }

  void a_job_that_contradicts_itself_is_refused() {
    VERIFY_FAILS(read_with("train", "rate_scales", Json::array({1, 1, 1, 1})), "cannot be dealt evenly");
    VERIFY_FAILS(read_with("train", "split", Json::array({1, 1})), "does not add up");
    VERIFY_FAILS(read_with("baseline", "rate_scales", Json::array()), "cannot be dealt evenly");
    VERIFY_FAILS(read_with("pass", "activations", nullptr), "do not fit its layers");
    VERIFY_FAILS(read_with("nudge", "scores", Json::array({1})), "two scores for each pair");
  }

  void a_request_keeps_the_file_of_each_blob() {
    const TrainerRequest request{.job = MergeJob{example_model()}, .files = {{example_hash('a'), "weights"}}};
    QVERIFY(decode_request(encode_request(request)).files == request.files);
  }
};

QTEST_GUILESS_MAIN(TestJobJson)
#include "test_job_json.moc"
