// These tests run the methods generate and grpo through the command line, with real trainers and real cheats.
#include <future>
#include <nlohmann/json.hpp>

#include "core/architecture/model_weights.h"
#include "core/base/random.h"
#include "core/models/export/model_export.h"
#include "core/owner/host/hosted_project.h"
#include "core/volunteer/home.h"
#include "core/volunteer/projects/project_client.h"
#include "tests/core/tokenizer/small_tokenizer.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"
#include "tests/support/volunteers/rollout_cheats.h"

using namespace lullwork;

namespace {

constexpr ModelShape small_llama{
    .vocabulary = 320, .context = 128, .layers = 2, .width = 32, .heads = 2, .feed_forward = 64};

std::vector<Json> lines_in(const Path& file) {
  std::vector<Json> lines;
  std::istringstream text(read_file(file));
  for (std::string line; std::getline(text, line);) lines.push_back(Json::parse(line));
  return lines;
}

}  // namespace

class TestRollouts : public QObject {
  Q_OBJECT

 private slots:
  // The model learns to answer with any number from 10 to 39, mostly in the tens. The right answer is always 25.
  void initTestCase() {
    make_folder(path("random"));
    write_hugging_face(path("random"), {.shape = small_llama,
                                        .tokenizer = SmallTokenizer().load("chatml"),
                                        .trained = random_weights(small_llama, 0.1, 1)});
    Random random(1);
    std::string guesses;
    std::string questions = "question,answer\r\n";
    for (int i = 0; i < 1000; ++i) {
      const std::string guess = formatted("{}{}", "11123"[random.below(5)], "5567"[random.below(4)]);
      guesses += to_text({{"prompt", formatted("Guess {}", i)}, {"completion", guess}}) + "\n";
      if (i < 300) questions += formatted("Guess {},25\r\n", 2 * i);
    }
    write_file(path("guesses.jsonl"), guesses);
    write_file(path("questions.csv"), questions);
    run_lullwork({"init", path("warm"), "--model", path("random"), "--data", path("guesses.jsonl"), "--method",
                  "average", "--tokens", "100000", "--volunteers", "1", "--set", "trust.checks=off", "--set",
                  "recipe.adam_rate=0.01", "--json"})
        .json();
    rehearse("warm", 1);
    run_lullwork({"export", path("warm"), path("model"), "--json"}).json();
  }

  void the_crowd_writes_a_data_set_that_init_reads() {
    QCOMPARE(init("answers", "generate", {"--set", "generate.samples=4"}).json()["prompts"], 300);
    VERIFY_CONTAINS(run_lullwork({"export", path("answers"), path("early.jsonl")}).err, "has no answers yet");
    const Json status = rehearse("answers", 2);
    QCOMPARE(status["rejected"], 0);
    QCOMPARE(status["rollouts"]["answers"], 1200);
    VERIFY_CONTAINS(status["sample"], "Prompt: Guess");
    VERIFY_CONTAINS(run_lullwork({"status", path("answers")}).out, "of all answers are correct");

    const auto exported = [&](const std::string& name, Words more) {
      more.insert(more.begin(), {"export", path("answers"), path(name), "--json"});
      const Json counts = run_lullwork(more).json();
      const std::vector<Json> lines = lines_in(path(name));
      if (counts["written"] != lines.size()) fail("The export has not written what it says.");
      return lines;
    };
    const std::vector<Json> right = exported("right.jsonl", {"--min-reward", "1", "--keep-duplicates"});
    QCOMPARE(std::ssize(right), std::llround(1200 * status["rollouts"]["accuracy"].get<double>()));
    QCOMPARE_GT(right.size(), 20U);
    for (const Json& line : right) VERIFY_CONTAINS(line["messages"][1]["content"], "25");
    const std::vector<Json> distinct = exported("distinct.jsonl", {});
    QCOMPARE(std::set(distinct.begin(), distinct.end()).size(), distinct.size());
    QCOMPARE(distinct.front()["messages"][0]["content"], "Guess 0");
    QCOMPARE(distinct.back()["messages"][0]["content"], "Guess 598");
    QCOMPARE(run_lullwork({"check", path("distinct.jsonl"), "--json"}).json()["kept"], distinct.size());
    VERIFY_CONTAINS(run_lullwork({"export", path("answers"), path("right.jsonl")}).err, "is taken");

    run_lullwork({"backup", path("answers"), path("answers.backup"), "--json"}).json();
    run_lullwork({"restore", path("answers.backup"), path("restored"), "--json"}).json();
    run_lullwork({"export", path("restored"), path("restored.jsonl"), "--json"}).json();
    QCOMPARE(read_file(path("restored.jsonl")), read_file(path("distinct.jsonl")));
  }

  void a_lone_referee_is_not_held_up_by_its_own_rollouts_and_a_damaged_file_costs_only_its_answers() {
    init("lone", "generate", {"--set", "trust.replay_seconds=0", "--set", "generate.unit_seconds=0.1"}).json();
    run_lullwork({"referee", path("lone"), Home(path("home")).identity().public_key().hex(), "--json"}).json();
    const ProjectFolder project(path("lone"));
    {
      const HostedProject host(project, {.server = {.port = 0, .trainer = {.threads = 1}}}, log_nowhere);
      const Words donate = {
          "donate", host.invite().link(), "--home", path("home"), "--device", "cpu", "--threads", "1", "--pace",
          "1",      "--always",           "--json"};
      QCOMPARE(run_lullwork(donate).json()["finished"], true);
    }
    const Json whole = run_lullwork({"export", path("lone"), path("whole.jsonl"), "--json"}).json();
    QCOMPARE_GT(whole["written"].get<int>(), 250);

    const std::string state = Ledger(project.ledger_file()).project().read().method_state;
    write_file(ProjectFolder::blobs_in(project.path()).path_of(project.make_method()->stored_answers(state).at(0)), "");
    const Json rest = run_lullwork({"export", path("lone"), path("rest.jsonl"), "--json"}).json();
    QCOMPARE(rest["damaged_files"], 1);
    QCOMPARE_LT(rest["written"].get<int>(), whole["written"].get<int>());
  }

  void rewards_teach_the_right_answer_data() {
    QTest::addColumn<QString>("weights");
    for (const char* weights : {"lora", "qlora", "full"}) QTest::newRow(weights) << weights;
  }
  void rewards_teach_the_right_answer() {
    const std::string name = QTest::currentDataTag();
    Words options = {"--tokens", "12000", "--set", "grpo.weights=" + name};
    // The default rates for all weights are too careful for so short a run.
    if (name == "full")
      options.insert(options.end(), {"--set", "recipe.muon_rate=0.003", "--set", "recipe.adam_rate=0.002"});
    init(name, "grpo", options).json();
    const Json status = rehearse_through_a_dip(name);
    const Json& curve = status["rollouts"]["curve"];
    QCOMPARE(status["state"], "finished");
    QCOMPARE(status["rejected"], 0);
    QCOMPARE_LT(curve.front()["accuracy"].get<double>(), 0.2);
    QCOMPARE_GT(curve.back()["accuracy"].get<double>(), 0.8);
    QCOMPARE_GT(curve.back()["reward"].get<double>(), 2 * curve[1]["reward"].get<double>());
    run_lullwork({"export", path(name), path(name + ".model"), "--json"}).json();
    VERIFY_CONTAINS(read_file(Path(path(name + ".model")) / "README.md"), "| Held-out accuracy | ");
    const Json answer = run_lullwork({"generate", path(name + ".model"), "--chat", "--prompt", "Guess 77",
                                      "--temperature", "0", "--device", "cpu", "--json"})
                            .json();
    QCOMPARE(answer["text"], "25");
  }

  void a_program_that_rewards_nothing_pauses_the_project_with_advice() {
    write_file(path("nothing"), "#!/bin/sh\nwhile read -r line; do echo 0; done\n");
    std::filesystem::permissions(path("nothing"), std::filesystem::perms::owner_all);
    VERIFY_CONTAINS(init("futile", "grpo", {"--reward-program", path("nothing")}).err, "Guess");
    const Finished run = run_lullwork({"rehearse", path("futile"), "--volunteers", "1", "--device", "cpu"});
    VERIFY_CONTAINS(run.out + run.err, "nothing to learn from");
    const Json status = run_lullwork({"status", path("futile"), "--json"}).json();
    QCOMPARE(status["round"], 0);
    VERIFY_CONTAINS(status["problem"], "lullwork check --reward");
  }

  void check_shows_how_a_reward_scores_the_answers() {
    const Json report = run_lullwork({"check", path("questions.csv"), "--reward", "choice,number", "--json"}).json();
    QCOMPARE(report["reward"]["tried"], 300);
    QCOMPARE(report["reward"]["correct"], 0);
    VERIFY_CONTAINS(init("mismatch", "grpo", {"--reward", "choice"}).err, "finds nothing to compare with");
    VERIFY_CONTAINS(init("mismatch", "grpo", {"--reward-program", "absent"}).err, "There is no reward program");
    QVERIFY(!std::filesystem::exists(path("mismatch")));
  }

  void cheats_are_caught_and_the_reference_answers_are_never_served() {
    // On a busy machine, the prompts can run out before the turncoat has forged anything. Such a run shows nothing.
    bool has_cheated = false;
    for (int attempt = 0; attempt < 3 && !has_cheated; ++attempt)
      watch_cheats(formatted("watched-{}", attempt), has_cheated);
    QVERIFY(has_cheated);
  }

 private:
  void watch_cheats(const std::string& name, bool& has_cheated) const {
    // A short probation lets the turncoat begin to cheat long before the prompts run out.
    init(name, "generate",
         {"--set", "generate.samples=128", "--set", "generate.temperature=1", "--set", "generate.unit_seconds=0.1",
          "--set", "trust.probation_units=1", "--set", "trust.newcomers_share=1"})
        .json();
    const ProjectFolder project(path(name));
    const HostedProject host(project, {.server = {.port = 0, .trainer = {.threads = 1}}}, log_nowhere);
    ProjectClient client(host.invite(), curl_transport);
    const BlobFolder cache(path(name + ".cache"));
    const auto fetch = [&](const Hash& hash) {
      client.download({hash, size_or_zero(ProjectFolder::blobs_in(project.path()).path_of(hash))}, cache, {});
    };
    const std::stop_source all_caught;
    const auto start = [&](const RolloutScript& script) {
      return std::async(std::launch::async, run_rollout_volunteer, host.invite(), script, all_caught.get_token());
    };
    // At full speed, these two could use up the prompts and leave the turncoat nothing but their samples to verify.
    std::array honest = {start({.precision = "fp32", .rest_seconds = 0.5}),
                         start({.precision = "bf16", .rest_seconds = 0.5})};
    std::array cheats = {start({.cheat = RolloutCheat::early_stop, .is_turncoat = true}),
                         start({.cheat = RolloutCheat::hand_picked})};
    const std::array caught = {cheats[0].get(), cheats[1].get()};
    all_caught.request_stop();
    has_cheated = !caught[0].bad_units.empty();
    if (!has_cheated) return;

    const Ledger ledger(project.ledger_file());
    for (const WorkRecord& record : caught) QVERIFY(ledger.volunteers().reputation_of(record.key).is_excluded());
    // The turncoat forges every answer. A hand-picked unit can pass if its sample happens to hold no forged answer.
    std::set<int64_t> passed;
    for (const AuditEntry& note : ledger.audit_log().after(0, caught[1].key, 1000)) {
      if (note.event == "passed") passed.insert(note.unit);
    }
    for (const WorkRecord& record : caught) {
      for (const UnitCredit& unit : ledger.credit().report(record.key, 0).units) {
        if (std::ranges::count(record.bad_units, unit.unit) > 0 && !passed.contains(unit.unit))
          QVERIFY(unit.credit == CreditState::voided);
      }
    }
    for (auto& running : honest) QVERIFY(!ledger.volunteers().reputation_of(running.get().key).is_excluded());
    const auto& [shard, records] = *project.data().prompt_records.begin();
    fetch(shard);
    QVERIFY_THROWS_EXCEPTION(Error, fetch(records));
  }

  Path path(const std::string& name) const { return scratch_.path() / name; }
  Finished init(const std::string& name, const std::string& method, Words more) const {
    more.insert(more.begin(), {"init", path(name), "--model", path("model"), "--data", path("questions.csv"),
                               "--method", method, "--volunteers", "2", "--set", method + ".max_tokens=6", "--json"});
    return run_lullwork(more);
  }
  Json rehearse(const std::string& name, int volunteers) const {
    return run_lullwork(
               {"rehearse", path(name), "--volunteers", std::to_string(volunteers), "--device", "cpu", "--json"})
        .json();
  }

  // All prompts have one answer, so while "15" and "25" are about equally likely, the accuracy can jump up and fall
  // back as a whole. That happens in about one run of a hundred, and the project then pauses itself, as it should.
  Json rehearse_through_a_dip(const std::string& name) const {
    try {
      return rehearse(name, 2);
    } catch (const Error& error) {
      if (std::string_view(error.what()).find("The held-out accuracy fell") == std::string_view::npos) throw;
    }
    run_lullwork({"resume", path(name), "--json"}).json();
    return rehearse(name, 2);
  }

  ScratchFolder scratch_;
};

QTEST_GUILESS_MAIN(TestRollouts)
#include "test_rollouts.moc"
