// These tests run whole programs on a real Vulkan driver, and on a fake driver in front of it that plays a faulty card.
#include <nlohmann/json.hpp>

#include "core/base/process/this_process.h"
#include "core/jobs/vulkan_cards.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

using Variables = std::map<std::string, std::string>;

Json json_of(Words arguments) {
  arguments.emplace_back("--json");
  return run_lullwork(arguments).json();
}

Words donating(const std::string& link, const Path& home, const std::string& device) {
  return {"donate", link, "--home", home, "--device", device, "--threads", "1", "--pace", "1", "--always", "--json"};
}

// The shell hides the command's output and its status, as a volunteer does those of its trainer.
Finished run_as_guarded_grandchild(Words command, const Variables& variables = {}) {
  command.insert(command.begin(), {"sh", "-c", R"("$@" </dev/null >/dev/null 2>&1; true)", "sh"});
  return Running("tests/support/fail_on_validation.sh", command, variables).finish();
}

// tests/support/vulkan/fake_driver.cpp explains the variables.
class FaultyCard {
 public:
  explicit FaultyCard(std::string wrong_shaders = "") : wrong_shaders_(std::move(wrong_shaders)) {
    write_file(scratch_.path() / "log", "");
  }

  Variables variables() const {
    return {{"VK_DRIVER_FILES", sibling_program("fake_vulkan.json")},
            {"LULLWORK_FAKE_VULKAN_WRONG", wrong_shaders_},
            {"LULLWORK_FAKE_VULKAN_LOSE", scratch_.path() / "lose"},
            {"LULLWORK_FAKE_VULKAN_LOG", scratch_.path() / "log"}};
  }
  Finished self_test() const {
    return Running(sibling_program("lullwork-trainer-vulkan"), {"--self-test", "--device", "vulkan:0"}, variables())
        .finish();
  }
  Running donate(const TestProject& project) const {
    return {sibling_program("lullwork"), donating(project.invite().link(), project.scratch() / "home", "vulkan:0"),
            variables()};
  }
  void lose_device_after(int submissions) const { write_file(scratch_.path() / "lose", std::to_string(submissions)); }
  std::string faults() const { return read_file(scratch_.path() / "log"); }

 private:
  ScratchFolder scratch_;
  std::string wrong_shaders_;
};

Json history_of(const Path& home) { return json_of({"history", "--home", home}); }

// The server and two volunteer processes all use the device. It returns the project's status.
Json train_on_shakespeare(const std::string& device, const Path& folder) {
  make_folder(folder);
  write_file(folder / "text.txt", read_file(shared_data("corpora/tinyshakespeare.txt")).substr(0, 40'000));
  json_of({"init", folder / "project", "--data", folder / "text.txt", "--tokens", "15360", "--volunteers", "2", "--set",
           "recipe.steps=10", "--set", "recipe.rows_per_step=6", "--set", "trust.checks=off"});
  json_of({"pause", folder / "project"});
  Running server({"serve", folder / "project", "--listen", "127.0.0.1:0", "--device", device, "--json"});
  const std::string link = Json::parse(server.first_line())["link"];
  Running first(donating(link, folder / "first", device));
  Running second(donating(link, folder / "second", device));
  // Both have asked for work before there is any, so they share every round.
  for (Running* const volunteer : {&first, &second}) {
    volunteer->process().setReadChannel(QProcess::StandardError);
    while (volunteer->first_line().find("paused") == std::string::npos) continue;
  }
  json_of({"resume", folder / "project"});
  first.finish().json();
  second.finish().json();
  return json_of({"status", folder / "project"});
}

}  // namespace

class TestVulkanCrowd : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() {
    QVERIFY2(qEnvironmentVariableIsSet("LULLWORK_LAVAPIPE"), "Run this with ./run test, which provides lavapipe.");
    // lavapipe compiles the shaders once here and caches them, so that several trainers need not do so at once.
    Running trainer(sibling_program("lullwork-trainer-vulkan"), {"--device", "vulkan:0", "--check"});
    trainer.process().closeWriteChannel();
    QVERIFY(trainer.process().waitForFinished(280'000));
    VERIFY_CONTAINS(trainer.finish().out, R"("fallback":"","fault":"")");
  }

  void a_missing_barrier_in_a_grandchild_fails_its_test() {
    const Path program = sibling_program("two_dispatches");
    const Finished without = run_as_guarded_grandchild({program, "without-barrier"});
    QCOMPARE(without.status, 1);
    VERIFY_CONTAINS(without.err, "SYNC-HAZARD-READ-AFTER-WRITE");
    const Finished with = run_as_guarded_grandchild({program, "with-barrier"});
    QCOMPARE(with.err, "");
    QCOMPARE(with.status, 0);
  }

  void the_validation_layer_is_loaded_into_the_trainer() {
    const Finished listed = run_as_guarded_grandchild({sibling_program("lullwork-trainer-vulkan"), "--list-devices"},
                                                      {{"VK_KHRONOS_VALIDATION_REPORT_FLAGS", "info"}});
    VERIFY_CONTAINS(listed.err, "Khronos Validation Layer Active");
    VERIFY_CONTAINS(listed.err, "ENABLE_SYNCHRONIZATION_VALIDATION");
  }

  void a_server_and_two_volunteers_learn_real_text_as_they_do_on_the_cpu() {
    REQUIRE_SHARED_DATA(shared_data("corpora/tinyshakespeare.txt"));
    const ScratchFolder scratch;
    const Json on_cpu = train_on_shakespeare("cpu", scratch.path() / "cpu");
    const Json status = train_on_shakespeare("vulkan:0", scratch.path() / "vulkan");
    QVERIFY2(status["state"] == "finished" && status["volunteers"] == 2 && status["rejected"] == 0,
             to_text(status).c_str());
    const double loss = status["loss"];
    qInfo() << "The loss is" << loss << "on Vulkan, and" << on_cpu["loss"].get<double>() << "on the CPU.";
    QCOMPARE_LT(loss, 0.7 * status["curve"][0]["loss"].get<double>());
    QCOMPARE_LT(std::abs((loss / on_cpu["loss"].get<double>()) - 1), 0.02);
  }

  // Nothing trains on the posing driver, because lavapipe takes minutes to compile the tiles that suit a card.
  void a_discrete_card_is_told_from_a_software_driver() {
    const auto first_card = [](const Variables& variables) {
      const Finished listed =
          Running(sibling_program("lullwork-trainer-vulkan"), {"--list-devices"}, variables).finish();
      // The validation layer prints a line of its own first.
      return decode_vulkan_cards(listed.out.substr(listed.out.find('{'))).at(0);
    };
    Variables posing = FaultyCard().variables();
    QVERIFY(first_card(posing).kind == CardKind::software);
    posing["LULLWORK_FAKE_VULKAN_CARD"] = "Test Card";
    const VulkanCard card = first_card(posing);
    QVERIFY(card.kind == CardKind::discrete && card.name == "Test Card" && card.problem.empty());
  }

  void the_self_test_catches_one_wrong_shader() {
    const FaultyCard card("0");
    const Finished report = card.self_test();
    VERIFY_CONTAINS(card.faults(), "planted");
    QCOMPARE(report.status, 1);
    VERIFY_CONTAINS(report.out, "The self-test FAILED.");
  }

  void wrong_cooperative_matrices_make_the_trainer_fall_back_and_say_so() {
    const FaultyCard card("cooperative");
    TestProject project(2);
    project.serve();
    const Finished donated = card.donate(project).finish();
    VERIFY_CONTAINS(card.faults(), "planted");
    QVERIFY(donated.json()["finished"] == true);
    VERIFY_CONTAINS(donated.err, "The cooperative matrices of the");
    VERIFY_CONTAINS(donated.err, "so it uses plain shaders");
    QCOMPARE_LT(project.status().curve.back().loss, 0.8 * project.status().curve.front().loss);
  }

  void a_card_that_computes_nothing_right_takes_no_unit_and_its_owner_is_told() {
    const FaultyCard card("all");
    TestProject project(2);
    project.serve();
    const Finished donated = card.donate(project).finish();
    QCOMPARE(donated.status, 1);
    VERIFY_CONTAINS(donated.err, "failed its self-test");
    VERIFY_CONTAINS(donated.err, "none of its work is sent");
    QCOMPARE(history_of(project.scratch() / "home").size(), 0);
  }

  void a_lost_device_interrupts_a_unit_and_fails_none() {
    const FaultyCard card;
    TestProject project(8);
    project.serve();
    Running volunteer = card.donate(project);
    QVERIFY(QTest::qWaitFor([&] { return project.status().round >= 1; }, 120'000));
    card.lose_device_after(3);
    QVERIFY(volunteer.finish().json()["finished"] == true);
    QCOMPARE(card.faults(), "lost\n");
    const Json history = history_of(project.scratch() / "home");
    QCOMPARE(history.size(), 8);
    for (const Json& unit : history) QCOMPARE(unit["outcome"].get<std::string>(), "accepted");
  }
};

QTEST_GUILESS_MAIN(TestVulkanCrowd)
#include "test_vulkan_crowd.moc"
