// Tests when a LazyTrainer starts and ends its process. A shell script stands in for the trainer.
#include <algorithm>

#include "core/runner/lazy_trainer.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

// The script logs its arguments on one line at each start, says that it is ready, and waits for its input to end.
class StandIn {
 public:
  StandIn() {
    write_file(log_, "");
    write_file(program_, formatted("#!/bin/sh\necho \"$*\" >> '{}'\necho '{}'\nwhile read -r line; do :; done\n",
                                   log_.string(), encode_event(TrainerReady{"cpu", "fp32"})));
    std::filesystem::permissions(program_, std::filesystem::perms::owner_all);
  }

  TrainerOptions options(int threads = 1) const { return {.threads = threads, .program = program_}; }
  std::string log() const { return read_file(log_); }
  int64_t starts() const { return std::ranges::count(log(), '\n'); }

 private:
  ScratchFolder scratch_;
  Path program_ = scratch_.path() / "trainer";
  Path log_ = scratch_.path() / "starts";
};

}  // namespace

class TestLazyTrainer : public QObject {
  Q_OBJECT

 private slots:
  void it_starts_at_first_use_and_again_after_an_end() {
    const StandIn stand_in;
    LazyTrainer trainer(stand_in.options());
    QVERIFY(trainer.running() == nullptr);
    QCOMPARE(trainer.get().ready().precision, "fp32");
    const Trainer* const started = trainer.running();
    QVERIFY(&trainer.get() == started);
    QCOMPARE(stand_in.starts(), 1);
    trainer.end();
    QVERIFY(trainer.running() == nullptr);
    trainer.get();
    QCOMPARE(stand_in.starts(), 2);
  }

  void a_restart_replaces_the_trainer_and_its_options() {
    const StandIn stand_in;
    LazyTrainer trainer(stand_in.options());
    trainer.get();
    trainer.restart(stand_in.options(3));
    QCOMPARE(stand_in.starts(), 2);
    VERIFY_CONTAINS(stand_in.log(), "--threads=3");
    QCOMPARE(trainer.options().threads, 3);
  }

  void a_start_that_is_stopped_leaves_no_trainer() {
    const StandIn stand_in;
    LazyTrainer trainer(stand_in.options());
    std::stop_source stop;  // NOLINT(misc-const-correctness): request_stop() is const only in libstdc++.
    stop.request_stop();
    QVERIFY_THROWS_EXCEPTION(Stopped, trainer.get(stop.get_token()));
    QVERIFY(trainer.running() == nullptr);
  }

  void it_ends_only_after_the_idle_time() {
    const StandIn stand_in;
    LazyTrainer trainer(stand_in.options());
    trainer.get();
    trainer.mark_used();
    trainer.end_if_idle_for(3600);
    QVERIFY(trainer.running() != nullptr);
    sleep_for(0.02);
    trainer.end_if_idle_for(0.01);
    QVERIFY(trainer.running() == nullptr);
  }

  void a_second_replay_changes_the_precision_and_checks_only_a_gpu() {
    const TrainerOptions on_cpu = second_replay_options({.check = true}, "fp32");
    QVERIFY(on_cpu.precision == "bf16" && !on_cpu.check);
    const TrainerOptions on_gpu = second_replay_options({.device = {TrainerDevice::Api::cuda}}, "bf16");
    QVERIFY(on_gpu.precision == "fp32" && on_gpu.check);
  }
};

QTEST_GUILESS_MAIN(TestLazyTrainer)
#include "test_lazy_trainer.moc"
