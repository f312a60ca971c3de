// Tests how many devices init lets train at once, and what the plan then says.
#include "core/owner/create/project_plan.h"
#include "core/owner/create/sized_settings.h"
#include "core/owner/project/server_needs.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

constexpr std::array crowds = {1, 2, 3, 4, 5, 8, 12, 16, 31, 32, 33, 64, 300, 1024};
constexpr PlanFacts chat_model_facts{.model_bytes = 270'000'000, .on_hub = true};

ProjectSettings preset(const std::string& name, int volunteers, Overrides overrides = {}) {
  overrides.emplace_back("volunteers", std::to_string(volunteers));
  return preset_settings(name, name == "nano" ? 256 : 0, overrides);
}

ProjectSettings lora(int64_t data_tokens, int volunteers) {
  const ModelShape small_chat_model{49'152, 8192, 30, 576, 9, 1536};
  return fine_tuning_settings("model", small_chat_model, {.data_tokens = data_tokens, .conversation_tokens = 400},
                              {{"volunteers", std::to_string(volunteers)}}, chat_model_facts);
}

void require_never_slower(const std::function<ProjectPlan(int volunteers)>& plan_for, int64_t needed_steps) {
  double fastest = HUGE_VAL;
  const int64_t fewest_steps = std::min(needed_steps, plan_for(4).steps);
  for (const int volunteers : crowds) {
    const ProjectPlan plan = plan_for(volunteers);
    QVERIFY2(plan.crowd_seconds <= fastest * (1 + 1e-9),
             formatted("{} volunteers take {} s, and fewer {} s", volunteers, plan.crowd_seconds, fastest).c_str());
    fastest = plan.crowd_seconds;
    QCOMPARE_GE(plan.steps, fewest_steps);
    QCOMPARE_LE(plan.devices, volunteers);
  }
}

}  // namespace

class TestPlan : public QObject {
  Q_OBJECT

 private slots:
  void a_larger_crowd_is_never_slower_and_keeps_the_steps() {
    const std::vector<Overrides> connections = {{{"server.uplink_mbit", "5"}},
                                                {{"server.uplink_mbit", "40"}, {"server.sharing", "on"}},
                                                {{"storage.bucket", "https://store.example/blobs"}},
                                                {{"server.uplink_mbit", "1000"}}};
    for (const Overrides& connection : connections) {
      for (const auto& [name, steps] : std::map<std::string, int64_t>{{"nano", 500}, {"small", 1500}, {"base", 2000}}) {
        const std::string& model = name;
        require_never_slower([&](int volunteers) { return plan_project(preset(model, volunteers, connection), {}); },
                             steps);
      }
    }
    for (const int64_t tokens : {150'000, 2'000'000, 400'000'000})
      require_never_slower([&](int volunteers) { return plan_project(lora(tokens, volunteers), chat_model_facts); },
                           200);
  }

  void the_bottleneck_is_named_and_its_remedy_helps() {
    const ProjectPlan direct = plan_project(preset("base", 32, {{"devices", "32"}}), {});
    QCOMPARE(direct.bottleneck, Bottleneck::owner_uplink);
    VERIFY_CONTAINS(direct.remedy, "server.sharing");
    const ProjectPlan shared = plan_project(preset("base", 32, {{"devices", "32"}, {"server.sharing", "on"}}), {});
    QCOMPARE_LT(shared.crowd_seconds, direct.crowd_seconds / 2);
    QCOMPARE_LT(shared.owner_sent_bytes, direct.owner_sent_bytes / 2);
    const Overrides thin_downlink = {{"devices", "32"}, {"server.uplink_mbit", "1000"}, {"server.downlink_mbit", "10"}};
    QCOMPARE(plan_project(preset("base", 32, thin_downlink), {}).bottleneck, Bottleneck::owner_downlink);
    const ProjectPlan unchecked = plan_project(preset("base", 32, {{"devices", "32"}, {"trust.checks", "off"}}), {});
    QCOMPARE_LT(unchecked.crowd_seconds, direct.crowd_seconds);
  }

  void the_plan_asks_for_more_volunteers_only_if_a_larger_crowd_is_faster() {
    const std::vector<Overrides> connections = {{{"server.uplink_mbit", "40"}},
                                                {{"server.uplink_mbit", "40"}, {"server.sharing", "on"}},
                                                {{"server.uplink_mbit", "1000"}}};
    for (const Overrides& connection : connections) {
      const auto plan_for = [&](int volunteers) { return plan_project(preset("base", volunteers, connection), {}); };
      const double fastest = plan_for(crowds.back()).crowd_seconds;
      for (const int volunteers : crowds) {
        const ProjectPlan plan = plan_for(volunteers);
        const bool asks_for_more = plan.remedy == "More volunteers would help.";
        QVERIFY2(asks_for_more ? fastest < plan.crowd_seconds : volunteers > 8, std::to_string(volunteers).c_str());
      }
    }
  }

  void surplus_volunteers_wait_for_a_seat_that_changes_hands_within_the_project() {
    const ProjectSettings settings = preset("base", 300);
    const ProjectPlan plan = plan_project(settings, {});
    QVERIFY(plan.devices > 4 && plan.devices < 32);
    QCOMPARE(needs_of_server(settings).seats, plan.devices + 2);
    QCOMPARE_LT(settings.seats.rounds, plan.rounds / 2);
  }

  void only_a_wide_crowd_gets_linear_steps_and_a_wider_one_gets_one_bit() {
    for (const char* name : {"nano", "tiny", "base"}) {
      const auto recipe = [&](int devices) {
        return preset(name, devices, {{"devices", std::to_string(devices)}}).recipe;
      };
      QCOMPARE(recipe(4).job_revision(), 1);
      QVERIFY(recipe(8).optimiser.table_rate > 0 && recipe(8).delta_bits == 2);
      QVERIFY(recipe(32).delta_bits == 1 && recipe(32).optimiser.muon_rate > recipe(8).optimiser.muon_rate);
    }
  }
};

QTEST_GUILESS_MAIN(TestPlan)
#include "test_plan.moc"
