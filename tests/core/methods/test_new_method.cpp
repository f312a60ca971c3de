// Shows that a new method, with a setting of its own, is one file and one line in the catalogue.
#include <nlohmann/json.hpp>

#include "core/base/settings/setting_kinds.h"
#include "core/methods/catalogue.h"
#include "core/methods/common/state_json.h"
#include "core/methods/common/transition.h"
#include "tests/support/checks.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

struct RelayState {
  Hash weights;
  int64_t round = 0;
  // The id is zero while no device has the round's unit.
  int64_t unit = 0;
  bool is_aggregating = false;

  static auto stored_keys() {
    return std::tuple(stored_as("weights", &RelayState::weights), stored_as("round", &RelayState::round),
                      stored_as("unit", &RelayState::unit), stored_as("is_aggregating", &RelayState::is_aggregating));
  }
};

// In `relay`, one device at a time trains a whole round, and the owner applies a share of its delta.
class RelayMethod : public Method {
 public:
  RelayMethod(MethodConfig config, double share)
      : config_(std::move(config)), share_(share), schedule_(config_.recipe, config_.model.context, config_.tokens) {}

  Decision decide(const std::string& stored, const Event& event, double now) const override {
    RelayState state = stored.empty() ? RelayState{config_.first_weights}
                                      : parse_state(stored, "state of the method \"relay\"", 1).get<RelayState>();
    Transition transition{config_, now};
    if (std::holds_alternative<Started>(event)) {
      publish(state, std::nullopt, transition.decision);
    } else if (const auto* wanted = std::get_if<WorkWanted>(&event)) {
      hand_out(state, *wanted, transition);
    } else if (const auto* result = std::get_if<ResultArrived>(&event)) {
      take_result(state, *result, transition);
    } else if (const auto* lost = std::get_if<UnitLost>(&event)) {
      if (lost->unit == state.unit && !state.is_aggregating) state.unit = 0;
    } else if (const auto* done = std::get_if<OwnerJobDone>(&event)) {
      state = {done->blobs.at("weights"), state.round + 1};
      publish(state, done->blobs.at("update"), transition.decision);
    }
    transition.decision.state = encode_state(state, 1);
    return transition.decision;
  }

 private:
  void hand_out(RelayState& state, const WorkWanted& wanted, Transition& transition) const {
    if (state.unit != 0 || state.round == schedule_.rounds()) {
      transition.decision.reason = "Only one device trains at a time.";
      return;
    }
    TrainJob job{.model = whole_model(config_.model, state.weights, config_.base),
                 .seed = transition.unit_seed(state.round),
                 .rate_scales = schedule_.rate_scales(state.round),
                 .optimiser = config_.recipe.optimiser};
    append_rows(job.rows, config_.training, schedule_.first_row_of(state.round),
                job.steps() * config_.recipe.rows_per_step);
    state.unit = wanted.unit;
    transition.decision.offer = {job, state.round + 1, job.steps() * config_.step_tokens()};
  }

  void take_result(RelayState& state, const ResultArrived& result, Transition& transition) const {
    if (result.unit != state.unit || state.is_aggregating) return;
    state.is_aggregating = true;
    transition.queue(
        {tags::aggregate},
        AggregateJob{
            .weights = state.weights, .deltas = {{result.blobs.at("delta"), 1}}, .rate = share_, .keeps_state = false});
  }

  void publish(const RelayState& state, const std::optional<Hash>& update, Decision& decision) const {
    const int64_t tokens = std::min(schedule_.tokens(), state.round * config_.recipe.steps * config_.step_tokens());
    decision.heads.push_back({main_line, state.weights, config_.base, update});
    decision.progress = {state.round, schedule_.rounds(), tokens, schedule_.tokens(),
                         state.round == schedule_.rounds()};
  }

  MethodConfig config_;
  double share_;
  Schedule schedule_;
};

class RelaySpec : public MethodSpec {
 public:
  std::string name() const override { return "relay"; }
  std::string summary() const override { return "Relay: one device after another"; }
  std::unique_ptr<Method> make(MethodConfig config) const override {
    return std::make_unique<RelayMethod>(std::move(config), share_);
  }
  std::vector<Setting> settings() override {
    return {number_setting("relay.share", share_, 0, 1, "The owner applies this share of each delta.")};
  }

 private:
  double share_ = 1;
};

}  // namespace

class TestNewMethod : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() { register_method(RelaySpec()); }

  void it_is_listed_and_its_setting_is_checked() {
    QCOMPARE(all_methods().back()->summary(), "Relay: one device after another");
    VERIFY_FAILS(preset_settings("nano", 256, {{"method", "relay"}, {"relay.share", "2"}}),
                 "relay.share must be a number from 0 to 1");
    VERIFY_FAILS(preset_settings("nano", 256, {{"relay.share", "1"}}), "There is no setting");
  }

  void a_project_is_made_with_it_and_served_to_its_end() {
    TestProject project(3, {{"method", "relay"}, {"relay.share", "0.5"}});
    const Path toml = project.folder().path() / "project.toml";
    std::string text = read_file(toml);
    const std::string section = "[relay]\nshare = 0.5";
    VERIFY_CONTAINS(text, section);

    // The owner's edit must reach the method.
    write_file(toml, text.replace(text.find(section), section.size(), "[relay]\nshare = 0.25"));
    const std::unique_ptr<Method> method = project.folder().make_method();
    const Decision offered = method->decide("", WorkWanted{.unit = 1}, 0);
    const Decision taken = method->decide(offered.state, ResultArrived{1, {{"delta", Hash()}}}, 0);
    QCOMPARE(std::get<AggregateJob>(taken.jobs.at(0).job).rate, 0.25);

    project.serve();
    QVERIFY(donate(project.volunteer(), project.invite(), {}));
    const ProjectStatus status = project.status();
    QVERIFY(status.finished());
    QCOMPARE(status.method, "relay");
    QCOMPARE(status.round, 3);
    QCOMPARE(status.credited_tokens, 3 * TestProject::round_tokens);
    const ProjectFolder folder = project.folder();
    QVERIFY(folder.latest_parts() == std::vector{folder.latest_weights()});
    QVERIFY(folder.kept_round(LastRound{}).snapshot != folder.kept_round(0).snapshot);
  }
};

QTEST_GUILESS_MAIN(TestNewMethod)
#include "test_new_method.moc"
