// These tests train experts from a seed model through the command line, and combine them into a mixture, a merge and an
// evolved merge.
#include <nlohmann/json.hpp>

#include "core/base/text/text.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"
#include "tests/support/text/topics.h"

using namespace lullwork;

class TestJoining : public QObject {
  Q_OBJECT

  Path path(const std::string& name) const { return scratch_.path() / "Zoë 测试" / name; }

  Finished init(const std::string& name, Words words) const {
    words.insert(words.begin(), {"init", path(name), "--data", path("topics.jsonl"), "--volunteers", "2", "--json"});
    return run_lullwork(words);
  }
  Json train(const std::string& name, const Words& words) const {
    init(name, words).json();
    return run_lullwork({"rehearse", path(name), "--device", "cpu", "--json"}).json();
  }
  Json evaluated(const std::string& model, Words words = {}) const {
    words.insert(words.begin(), {"eval", path(model), "--data", path("unseen.jsonl"), "--device", "cpu", "--json"});
    return run_lullwork(words).json();
  }
  double loss(const std::string& model, const Words& words = {}) const { return evaluated(model, words).at("loss"); }
  Json generated(const std::string& model, const std::string& prompt) const {
    return run_lullwork({"generate", path(model), "--prompt", prompt, "--max-tokens", "60", "--temperature", "0",
                         "--seed", "0", "--device", "cpu", "--json"})
        .json();
  }
  void exports(const std::string& project, const std::string& target, Words words = {}) const {
    words.insert(words.begin(), {"export", path(project), path(target), "--json"});
    run_lullwork(words).json();
  }

  ScratchFolder scratch_;
  Json experts_;
  double seed_loss_ = 0;

 private slots:
  void initTestCase() {
    make_folder(path(""));
    write_file(path("topics.jsonl"), topic_records(3, 450, 100));
    write_file(path("unseen.jsonl"), topic_records(3, 30, 100, 1));
    train("seed", {"--tokens", "20000", "--set", "model.context=32", "--set", "model.width=16", "--set",
                   "model.feed_forward=32"});
    seed_loss_ = loss("seed");
    experts_ = train("experts",
                     {"--model", path("seed"), "--method", "experts", "--tokens", "46080", "--set", "experts.count=3"});
  }

  void each_expert_improves_and_together_they_beat_any_one() {
    QCOMPARE(experts_.at("state"), "finished");
    QCOMPARE(experts_.at("experts").size(), 3U);
    const std::string shown = run_lullwork({"status", path("experts")}).out;
    for (const Json& expert : experts_.at("experts")) {
      QCOMPARE_LT(expert.at("loss").get<double>(), expert.at("first_loss").get<double>() - 0.3);
      VERIFY_CONTAINS(shown, joined(expert.at("words").get<Words>(), ", "));
    }
    const double routed = loss("experts");
    QCOMPARE_LT(routed, seed_loss_ - 0.3);
    QCOMPARE_LT(routed, loss("experts", {"--expert", "2"}) - 0.3);
  }

  void a_prompt_chooses_the_expert_that_has_its_words() {
    for (const auto& words : topic_words) {
      const Json chosen = generated("experts", formatted("{} {} ", words[0], words[1])).at("experts");
      QCOMPARE(chosen.size(), 2U);
      const Json& best = chosen[0].at("weight") > chosen[1].at("weight") ? chosen[0] : chosen[1];
      VERIFY_CONTAINS(to_text(experts_.at("experts").at(best.at("expert").get<size_t>() - 1).at("words")), words[0]);
    }
  }

  void the_exported_experts_compute_the_same_together_and_alone() {
    exports("experts", "all");
    QCOMPARE(evaluated("all"), evaluated("experts"));
    QCOMPARE(generated("all", "otter "), generated("experts", "otter "));
    exports("experts", "second", {"--expert", "2"});
    QCOMPARE(loss("second"), loss("experts", {"--expert", "2"}));
    std::filesystem::remove(path("all/expert-3/model.safetensors"));
    VERIFY_CONTAINS(run_lullwork({"generate", path("all"), "--prompt", "a"}).err,
                    "expert-3/model.safetensors is missing");
  }

  void adapters_share_a_base_data() {
    QTest::addColumn<QString>("kind");
    for (const char* kind : {"lora", "qlora"}) QTest::newRow(kind) << kind;
  }
  void adapters_share_a_base() {
    const QFETCH(QString, kind);
    const std::string name = kind.toStdString();
    const Json status = train(name, {"--model", path("seed"), "--method", "experts", "--tokens", "12000", "--set",
                                     "experts.count=3", "--set", "experts.kind=" + name, "--set", "lora.rank=4"});
    for (const Json& expert : status.at("experts")) QVERIFY(expert.at("loss") < expert.at("first_loss"));
    exports(name, name + "-all");
    QCOMPARE_LT(std::abs(loss(name + "-all") - loss(name)), 1e-6);
    QCOMPARE(generated(name + "-all", "otter "), generated(name, "otter "));
    run_lullwork({"merge", path(name + "-first"), path(name + "-all"), "--method", "task_arithmetic", "--weights",
                  "1,0,0", "--json"})
        .json();
    QCOMPARE_LT(std::abs(loss(name + "-first") - loss(name, {"--expert", "1"})), 1e-4);
  }

  void a_mixture_of_copies_is_the_dense_model() {
    init("copies", {"--model", path("seed"), "--method", "mixture"}).json();
    QCOMPARE_LT(std::abs(loss("copies") - seed_loss_), 1e-5);
  }

  void a_mixture_learns_uses_every_expert_and_comes_back_from_its_export() {
    const Json status = train("mixture", {"--model", path("experts"), "--method", "mixture", "--tokens", "30000"});
    QCOMPARE_LT(status.at("loss").get<double>(), status.at("curve")[0].at("loss").get<double>() - 0.2);
    exports("mixture", "mixtral");
    VERIFY_CONTAINS(read_file(path("mixtral/config.json")), "MixtralForCausalLM");
    const Json result = evaluated("mixtral");
    QCOMPARE(result, evaluated("mixture"));
    QCOMPARE_GT(result.at("least_load").get<double>(), 0.05);
    init("again", {"--model", path("mixtral"), "--method", "mixture", "--plan"}).json();
    QCOMPARE(run_lullwork({"export", path("mixture"), path("m.gguf")}).status, 0);
  }

  void the_evolved_merge_beats_the_uniform_one_and_nothing_is_uploaded() {
    // On a few dozen rows, the search can fit their mix of topics and lose on other text.
    const Json status =
        train("evolved", {"--model", path("experts"), "--method", "evolve", "--tokens", "1310720", "--holdout",
                          path("unseen.jsonl"), "--set", "evolve.rows=256", "--set", "evolve.population=8"});
    QVERIFY2(status.at("confirmed") == true, to_text(status.at("contenders")).c_str());
    QCOMPARE(status.at("bytes_up"), 0);
    QCOMPARE(status.at("loss"), status.at("contenders")[0].at("loss"));
    run_lullwork({"merge", path("uniform"), path("experts"), "--json"}).json();
    exports("evolved", "winner");
    QCOMPARE_LT(loss("winner"), loss("uniform"));
  }

  void a_stack_of_named_parents_needs_no_base() {
    for (const char* number : {"1", "3"}) exports("experts", formatted("parent{}", number), {"--expert", number});
    const Json status =
        train("stacked", {"--parent", path("parent1"), path("parent3"), "--method", "evolve", "--tokens", "1", "--set",
                          "evolve.rows=4", "--set", "evolve.stack=3", "--set", "evolve.merge=dare_ties"});
    QCOMPARE(status.at("contenders").size(), 4U);
    exports("stacked", "tall");
    VERIFY_CONTAINS(read_file(path("tall/config.json")), "\"num_hidden_layers\": 3");
    QCOMPARE(loss("tall"), loss("stacked"));
  }

  void wrong_requests_name_their_cause_and_leave_nothing() {
    init("wider", {}).json();
    const Path out = path("out");
    const Path seed = path("seed");
    const Path experts = path("experts");
    const std::vector<std::pair<Finished, const char*>> cases = {
        {init("out", {"--method", "evolve"}), "--parent"},
        {init("out", {"--parent", seed, seed}), "Only --method mixture and"},
        {init("out", {"--method", "experts", "--set", "experts.kind=lora"}), "trained seed"},
        {init("out", {"--method", "experts", "--set", "experts.clusters=best"}), "topics, random"},
        {init("out", {"--method", "experts", "--set", "experts.count=900"}), "too little data for 900"},
        {init("out", {"--method", "mixture", "--model", experts, "--set", "mixture.experts=5"}), "it is 3"},
        {init("out", {"--method", "evolve", "--model", experts, "--set", "evolve.stack=9"}), "from 2 to 4"},
        {run_lullwork({"merge", out, seed, path("wider")}), "differ in feed_forward (32 and 192)"},
        {run_lullwork({"merge", out, experts, "--weights", "1,2"}), "There are 3 models"},
        {run_lullwork({"merge", out, experts, "--weights", "1,-1,0"}), "none may be negative"},
        {run_lullwork({"merge", out, experts, "--method", "ties", "--density", "50%"}), "not \"50%\""},
        {run_lullwork({"merge", out, experts, seed, "--method", "ties"}), "--base"},
        {run_lullwork({"merge", out, experts, "--format", "peft"}), "Only adapters"},
        {run_lullwork({"export", experts, out, "--format", "gguf"}), "--expert"},
        {run_lullwork({"export", experts, out, "--expert", "4"}), "from 1 to 3"},
        {run_lullwork({"export", experts, out, "--round", "1"}), "does not keep round 1"},
        {run_lullwork({"generate", seed, "--prompt", "a", "--top-k", "2"}), "has no experts"}};
    for (const auto& [finished, cause] : cases) {
      QVERIFY2(finished.status == 1 || finished.status == 2, cause);
      VERIFY_CONTAINS(finished.err, cause);
    }
    QVERIFY(!std::filesystem::exists(out));
  }
};

QTEST_GUILESS_MAIN(TestJoining)
#include "test_joining.moc"
