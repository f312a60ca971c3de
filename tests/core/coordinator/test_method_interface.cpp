// This test runs a method unlike `average` on the same server and volunteer. It has two lines of weights and no
// barrier, and its results are only scores.
#include <atomic>
#include <nlohmann/json.hpp>

#include "core/architecture/model_weights.h"
#include "core/base/json.h"
#include "core/tensors/codecs/delta_codec.h"
#include "core/tensors/files/safetensors.h"
#include "core/volunteer/projects/project_client.h"
#include "tests/support/checks.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

constexpr int64_t scores_per_line = 3;

// Volunteers score two output heads over one frozen base. After each score, the owner applies one update to that line.
class TwoLines : public Method {
 public:
  TwoLines(EvaluateJob job, std::map<std::string, Hash> heads, Hash delta)
      : job_(std::move(job)), first_heads_(std::move(heads)), delta_(std::move(delta)) {}

  Decision decide(const std::string& stored, const Event& event, double /*now*/) const override {
    Json state = stored.empty() ? Json() : Json::parse(stored);
    Decision decision{.reason = "Both lines are busy."};
    if (std::holds_alternative<Started>(event)) {
      for (const auto& [name, head] : first_heads_) {
        state[name] = {{"head", head}, {"unit", 0}, {"scored", 0}};
        decision.heads.push_back({name, head, job_.model.base});
      }
    }
    for (const auto& [name, line] : state.items()) advance(name, line, event, decision);
    const int64_t done = state["left"]["scored"].get<int64_t>() + state["right"]["scored"].get<int64_t>();
    if (!decision.heads.empty()) decision.progress = {.round = done, .finished = done == 2 * scores_per_line};
    decision.state = to_text(state);
    return decision;
  }

 private:
  void advance(const std::string& name, Json& line, const Event& event, Decision& decision) const {
    if (const auto* wanted = std::get_if<WorkWanted>(&event)) {
      if (decision.offer || line["unit"] != 0 || line["scored"] == scores_per_line) return;
      EvaluateJob job = job_;
      job.model.weights = line["head"].get<Hash>();
      line["unit"] = wanted->unit;
      decision.offer = {.job = job, .tokens = 100};
    } else if (const auto* result = std::get_if<ResultArrived>(&event);
               result != nullptr && line["unit"] == result->unit) {
      decision.measurements.push_back({name, {.round = line["scored"], .loss = result->scores.at("loss")}});
      decision.jobs.push_back(
          {name, AggregateJob{.weights = line["head"].get<Hash>(), .deltas = {{delta_, 1}}, .rate = 1}});
    } else if (const auto* lost = std::get_if<UnitLost>(&event); lost != nullptr && line["unit"] == lost->unit) {
      line["unit"] = 0;
    } else if (const auto* done = std::get_if<OwnerJobDone>(&event); done != nullptr && done->tag == name) {
      line = {{"head", done->blobs.at("weights")}, {"unit", 0}, {"scored", line["scored"].get<int64_t>() + 1}};
      decision.heads.push_back({name, done->blobs.at("weights"), job_.model.base, done->blobs.at("update")});
    }
  }

  EvaluateJob job_;
  std::map<std::string, Hash> first_heads_;
  Hash delta_;
};

ProjectSetup two_line_setup(const TestProject& project) {
  ProjectSetup setup = project.folder().setup(log_nowhere);
  const auto head = [&](uint64_t seed) {
    return TensorSet{{"lm_head.weight", random_weights(setup.model, 0.1, seed).at("lm_head.weight")}};
  };
  const Json shard = Json::parse(read_file(project.folder().path() / "prepared.json"))["training"][0];
  EvaluateJob job{whole_model(setup.model, Hash()), {{shard["hash"].get<Hash>(), 0, 8}}};
  job.model.base = {project.folder().latest_weights()};
  const std::map<std::string, Hash> heads = {{"left", setup.blobs.add(encode_safetensors(head(1))).hash},
                                             {"right", setup.blobs.add(encode_safetensors(head(2))).hash}};
  setup.method = std::make_shared<TwoLines>(job, heads, setup.blobs.add(encode_delta(head(3))).hash);
  return setup;
}

}  // namespace

class TestMethodInterface : public QObject {
  Q_OBJECT

 private slots:
  void one_line_runs_ahead_while_the_other_is_held_up() {
    const TestProject project(1);
    const ProjectSetup setup = two_line_setup(project);
    Service service(setup, {.trainer = {.threads = 1}});
    const Invite invite{formatted("https://127.0.0.1:{}", service.port()), setup.key.public_key()};
    ProjectClient client(invite, curl_transport);
    const SigningKey straggler = SigningKey::generate();
    QVERIFY(client.lease(straggler, {"cpu", 1000}).unit.has_value());

    std::atomic<bool> finished = false;
    const std::jthread volunteer(
        [&](const std::stop_token& stop) { finished = donate(project.volunteer(), invite, stop); });
    QTRY_COMPARE_WITH_TIMEOUT(std::ssize(client.manifest().lines.at(1).chain), scores_per_line, 60'000);
    QVERIFY(client.manifest().lines.at(0).chain.empty());

    client.release(straggler, {"cpu"});
    QTRY_VERIFY_WITH_TIMEOUT(finished, 60'000);
    const ProjectStatus status = service.status();
    QCOMPARE(status.credited_tokens, 2 * scores_per_line * 100);
    QCOMPARE(status.bytes_up, 0);
    QCOMPARE(std::ssize(status.curve), scores_per_line);
    QCOMPARE_NE(status.curve.front().loss, status.curve.back().loss);
    QCOMPARE(client.manifest().lines.at(1).base.at(0).bytes,
             static_cast<int64_t>(encode_safetensors(random_weights(setup.model, 1, 0)).size()));
  }
};

QTEST_GUILESS_MAIN(TestMethodInterface)
#include "test_method_interface.moc"
