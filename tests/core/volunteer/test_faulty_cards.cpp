// These tests check what a volunteer does about a card that fails, crashes, is lost or is short of memory, and about
// cards that are off by default. A script in front of the real trainer plays the card.
#include "core/base/clock.h"
#include "core/base/process/this_process.h"
#include "core/volunteer/home.h"
#include "tests/support/checks.h"
#include "tests/support/test_project.h"
#include "tests/support/volunteers/vulkan_cards.h"

using namespace lullwork;

#define EVENTUALLY(condition) QVERIFY2(QTest::qWaitFor([&] { return (condition); }, 60'000), #condition)

namespace {

constexpr int64_t mib = int64_t{1} << 20;

std::string say(const TrainerEvent& event) { return formatted("echo '{}'", encode_event(event)); }

// A card's script may run these commands instead of starting the real trainer.
std::string compute_wrongly() {
  const std::string ready = encode_event(TrainerReady{"GPU", "%s", true, "logits: off by 0.4"});
  return formatted("printf '{}\\n' $precision; exec cat", ready);
}
std::string crash() { return "kill -SEGV $$"; }
std::string refuse(TrainerFailed::Cause cause) { return say(TrainerFailed{"The card says no.", cause}) + "; exit 1"; }
// This card measures its speed, and fails at the first unit.
std::string fail_in_unit(TrainerFailed::Cause cause) {
  return formatted("{}; while read -r job; do case $job in *'\"measure\"'*) {};; *'\"kind\"'*) {};; esac; done; exit",
                   say(TrainerReady{"GPU", "fp16"}), say(TrainerDone{.scores = {{"tokens_per_second", 5000}}}),
                   refuse(cause));
}

struct Card {
  explicit Card(int nvidia_gpus = 1) : pc(nvidia_gpus) {
    project.serve();
    act_when("false", crash());
    options.edges.adapt_trainer = [this, real = options.edges.adapt_trainer](const TrainerOptions& asked) {
      write_file(Path(script) += ".api", asked.device.api == TrainerDevice::Api::vulkan ? "vulkan" : "cuda");
      TrainerOptions adapted = real(asked);
      adapted.check = asked.check;
      adapted.program = script;
      return adapted;
    };
    options.log = [this](const std::string& line) {
      const std::scoped_lock lock(mutex);
      log += line + "\n";
    };
  }

  // The condition is the shell's. It may read $api, $kernels, $precision, and $starts, which counts from 1.
  void act_when(const std::string& condition, const std::string& action) const {
    const std::vector<std::string> lines = {
        "#!/bin/sh", "api=$(cat \"$0.api\")",
        "case $* in *--precision=fp32*) precision=fp32;; *) precision=bf16;; esac",
        "case $* in *--plain*) kernels=plain;; *) kernels=fast;; esac",
        "case $* in *--check*) check=tested;; *) check=untested;; esac",
        "echo $api $kernels $precision $check >>\"$0.starts\"", "starts=$(wc -l <\"$0.starts\")",
        formatted("if {}; then {}; fi", condition, action),
        // The CPU's own self-test would only cost time.
        "for word; do shift; [ \"$word\" = --check ] || set -- \"$@\" \"$word\"; done",
        formatted("exec '{}' \"$@\"\n", sibling_program("lullwork-trainer").string())};
    const Path next = Path(script) += ".next";
    write_file(next, joined(lines, "\n"));
    std::filesystem::permissions(next, std::filesystem::perms::owner_all);
    std::filesystem::rename(next, script);
  }
  std::string starts() const { return read_file(Path(script) += ".starts"); }
  int64_t units(std::optional<UnitOutcome> outcome = std::nullopt) const {
    return History(Home(options.home).history_file()).count({.outcome = outcome});
  }
  void set_free_memory(int64_t bytes) {
    pc.change([&](PcState& state) { state.gpus.at(FakePc::uuid(0)).free_memory_bytes = bytes; });
  }
  // Adds an NVIDIA card that Vulkan lists too.
  void add_card_with_both_apis() {
    pc.list_in_vulkan(listed_card(0, "GeForce", 'a', ""), true);
    pc.change([](PcState& state) { state.gpus[listed_key('a')] = {.celsius = 50}; });
  }

  FakePc pc;
  TestProject project{2};
  Path script = project.scratch() / "card";
  VolunteerOptions options{.home = project.scratch() / "home", .overrides = {.threads = 1}, .edges = pc.edges()};
  std::mutex mutex;
  std::string log;
};

}  // namespace

class TestFaultyCards : public QObject {
  Q_OBJECT

 private slots:
  void a_card_whose_bf16_fails_works_in_fp32_and_says_so() {
    const Card card;
    card.act_when("[ $precision = bf16 ]", compute_wrongly());
    QVERIFY(donate(card.options, card.project.invite(), {}));
    QCOMPARE(card.starts(), "cuda fast bf16 tested\ncuda plain bf16 tested\ncuda plain fp32 tested\n");
    VERIFY_CONTAINS(card.log, "The Test GPU 0 failed in a faster mode (logits: off by 0.4). It computes in fp32");
  }

  void a_card_that_crashes_in_cuda_goes_on_through_vulkan() {
    Card card(0);
    card.add_card_with_both_apis();
    card.act_when("[ $api = cuda ]", crash());
    QVERIFY(donate(card.options, card.project.invite(), {}));
    QCOMPARE(card.starts(),
             "cuda fast bf16 tested\ncuda plain bf16 tested\ncuda plain fp32 tested\nvulkan fast bf16 tested\n");
    VERIFY_CONTAINS(card.log, "It trains through Vulkan instead of CUDA.");
    QCOMPARE(card.units(UnitOutcome::accepted), 2);
  }

  void a_card_that_fails_in_every_mode_of_the_named_api_takes_no_unit() {
    Card card(0);
    card.add_card_with_both_apis();
    card.options.overrides.device = "cuda:0";
    card.act_when("true", compute_wrongly());
    VERIFY_FAILS(donate(card.options, card.project.invite(), {}), "failed its self-test (logits: off by 0.4)");
    QCOMPARE(card.starts(), "cuda fast bf16 tested\ncuda plain bf16 tested\ncuda plain fp32 tested\n");
    QCOMPARE(card.units(), 0);
  }

  void a_card_that_goes_bad_is_caught_between_units() {
    Card card;
    card.options.self_test_seconds = 1e-6;
    card.act_when("[ $starts -gt 1 ]", compute_wrongly());
    VERIFY_FAILS(donate(card.options, card.project.invite(), {}), "failed its self-test");
    QCOMPARE(card.units(), 1);
    QCOMPARE(card.project.status().accepted, 1);
  }

  void a_fault_stops_a_trainer_that_was_not_asked_to_check() {
    Card card;
    card.act_when("true", formatted("if [ $starts = 1 ]; then {}; fi; {}",
                                    fail_in_unit(TrainerFailed::Cause::device_lost), compute_wrongly()));
    VERIFY_FAILS(donate(card.options, card.project.invite(), {}), "failed its self-test");
    VERIFY_CONTAINS(card.starts(), "cuda fast bf16 tested\ncuda fast bf16 untested\ncuda fast bf16 tested\n");
    QCOMPARE(card.project.status().accepted, 0);
  }

  void a_lost_device_is_no_failure_and_is_not_restarted_in_a_tight_loop() {
    const Card card;
    // Five failures in a row would stop the work.
    card.act_when("[ $starts -le 5 ]", fail_in_unit(TrainerFailed::Cause::device_lost));
    const Stopwatch watch;
    QVERIFY(donate(card.options, card.project.invite(), {}));
    // The five waits are at least 0.25 s, 0.5 s and so on.
    QCOMPARE_GE(watch.seconds(), 7.75);
    QVERIFY(card.units() == 2 && card.units(UnitOutcome::accepted) == 2);
    QVERIFY(!card.pc.trainers().at(2).plain && card.pc.trainers().at(3).plain);
  }

  void a_card_waits_for_free_memory_and_gives_its_trainer_a_budget() {
    Card card;
    card.set_free_memory(300 * mib);
    Volunteer volunteer(card.options);
    volunteer.join(card.project.invite());
    EVENTUALLY(volunteer.view().sentence.starts_with("Waiting for GPU memory: the project needs"));
    QVERIFY(card.pc.trainers().empty() && card.units() == 0);
    card.set_free_memory(2048 * mib);
    EVENTUALLY(card.units(UnitOutcome::accepted) == 2);
    QCOMPARE(card.pc.trainers().at(0).memory_budget, 1792 * mib);
  }

  void a_trainer_that_cannot_start_for_lack_of_memory_neither_fails_nor_falls_back() {
    Card card;
    card.options.memory_wait_seconds = 0.005;
    card.act_when("[ $starts -le 6 ]", refuse(TrainerFailed::Cause::short_of_memory));
    QVERIFY(donate(card.options, card.project.invite(), {}));
    QVERIFY(card.units() == 2 && card.pc.trainers().size() == 7 && !card.pc.trainers().back().plain);
    VERIFY_CONTAINS(card.log, "Waiting for free memory on the Test GPU 0. The card says no.");
  }

  void units_that_do_not_fit_are_handed_back_and_no_more_are_leased_until_memory_grows() {
    Card card;
    card.options.memory_wait_seconds = 0.005;
    card.set_free_memory(2048 * mib);
    card.act_when("true", fail_in_unit(TrainerFailed::Cause::short_of_memory));
    Volunteer volunteer(card.options);
    volunteer.join(card.project.invite());
    EVENTUALLY(volunteer.view().sentence.starts_with("Waiting for more free memory"));
    card.act_when("false", crash());
    QTest::qWait(500);
    QVERIFY(card.units() == 3 && card.units(UnitOutcome::returned) == 3 &&
            volunteer.view().projects.at(0).problem.empty());
    card.set_free_memory(4096 * mib);
    EVENTUALLY(card.units(UnitOutcome::accepted) == 2);
  }

  void an_integrated_gpu_waits_to_be_switched_on_and_shows_its_notes() {
    Card card(0);
    card.pc.list_in_vulkan(listed_card(0, "Iris Xe", 'c', "0000:00:02.0", CardKind::integrated));
    card.pc.list_in_vulkan(listed_card(1, "llvmpipe", 'd', "", CardKind::software));
    card.pc.change([](PcState& state) { state.gpus[listed_key('c')] = {}; });
    card.options.overrides.pace = 1;
    // The real trainer does the work, behind a first line that tells of a fallback.
    card.act_when("true", formatted("{}; '{}' --threads=1 | sed -u 1d; exit",
                                    say(TrainerReady{"GPU", "fp16", false, "", "It uses plain shaders."}),
                                    sibling_program("lullwork-trainer").string()));
    Volunteer volunteer(card.options);
    volunteer.join(card.project.invite());
    EVENTUALLY(volunteer.view().sentence.starts_with("Iris Xe is an integrated GPU"));
    QVERIFY(volunteer.view().devices.size() == 2 && card.pc.trainers().empty());
    volunteer.change_preferences([](Preferences& preferences) { preferences.devices[listed_key('c')] = true; });
    EVENTUALLY(card.units(UnitOutcome::accepted) == 2);
    QCOMPARE(volunteer.view().why_no_gpu, "");
    VERIFY_CONTAINS(joined(volunteer.view().devices.at(0).notes, " "),
                    "never runs at full intensity. It uses plain shaders.");
    QCOMPARE(card.pc.trainers().at(0).pace, 0.75);
  }

  void a_software_driver_works_when_it_is_named_although_nothing_reads_it() {
    Card card(0);
    card.pc.list_in_vulkan(listed_card(0, "llvmpipe", 'd', "", CardKind::software));
    card.options.overrides = {.device = "vulkan:0", .cpu_without_gpu = true, .threads = 1, .pace = 1};
    QVERIFY(donate(card.options, card.project.invite(), {}));
    QCOMPARE(card.starts(), "vulkan fast bf16 tested\n");
    QCOMPARE(card.pc.trainers().at(0).pace, 1.0);
  }
};

QTEST_GUILESS_MAIN(TestFaultyCards)
#include "test_faulty_cards.moc"
