// These tests check the figures and texts that are made for an owner, without a project or a trainer.
#include "core/methods/common/sample.h"
#include "core/models/recipes/costs.h"
#include "core/models/recipes/presets.h"
#include "core/owner/sweep/sweep_report.h"
#include "core/protocol/invite.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

Sweep small_sweep() {
  return {
      .model = "a<b",
      .tokens = 1000,
      .baseline_rows_per_step = 8,
      .baseline_loss = 2.0,
      .cells = {
          {2, 1, 8, {2.1, 50, 2, 1000}}, {2, 10, 8, {2.5, 5, 2, 100}}, {4, 1, 8, {2.2, 50, 3, 1500}}, {4, 10, 8, {}}}};
}

int count_of(const std::string& text, const std::string& part) {
  int count = 0;
  for (size_t i = text.find(part); i != std::string::npos; i = text.find(part, i + 1)) ++count;
  return count;
}

}  // namespace

class TestOwnerReports : public QObject {
  Q_OBJECT

 private slots:
  // The model has 124M weights, so a snapshot has 497 MB and a delta 33 MB. The GPU holds 14 bytes a weight, and 0.2 GB
  // for a recomputed row.
  void a_base_model_costs_what_its_sizes_add_up_to() {
    const Preset& base = find_preset("base");
    const Costs costs = estimate_costs({base.shape, sized_recipe(base, base.default_tokens, 4), 4}, 300);
    QCOMPARE(as_size(costs.disk_bytes), "1.7 GB");
    QCOMPARE(as_size(costs.gpu_memory_bytes), "2.5 GB");
    QCOMPARE(costs.bytes_per_hour / 100'000'000, 10);
  }

  void a_sample_is_printable() {
    QCOMPARE(sample_text({}, {' ', 'a', 0x1B, 0xE2, 0x80, 0xAE, '\r', '\n', 0xC3, 0xA9, ' ', 0xC3}), "a\uFFFD\né");
    QCOMPARE(sample_text({}, {'\n', ' '}), "");
  }

  void a_link_keeps_its_secret_out_of_errors() {
    const Invite invite{"https://poems.example", PublicKey(std::string(64, 'a')), std::string(32, '7')};
    QVERIFY(parse_invite("Join (" + invite.link() + ").") == invite);
    const std::string cut = error_of([&] { parse_invite(invite.link().substr(0, invite.link().size() - 1)); });
    VERIFY_CONTAINS(cut, "Copy the whole link");
    QVERIFY(cut.find("777") == std::string::npos);
  }

  void a_sweeps_plot_has_a_line_for_each_number_of_steps_and_no_point_for_a_diverged_cell() {
    const std::string svg = sweep_svg(small_sweep());
    QCOMPARE(count_of(svg, "<polyline"), 2);
    QCOMPARE(count_of(svg, "<circle"), 3);
    for (const char* part : {">1 step<", ">10 steps<", ">One process<", "of a&#60;b after 1,000 tokens"})
      VERIFY_CONTAINS(svg, part);
  }

  void a_sweeps_tables_compare_each_cell_with_the_baseline() {
    const Sweep sweep = small_sweep();
    VERIFY_CONTAINS(sweep_csv(sweep), "\n2,10,8,5,2,2.500000,2.000000,0.250000,100\n");
    for (const char* part : {"+25.0%", "diverged", "only 3 get work"}) VERIFY_CONTAINS(sweep_text(sweep), part);
  }
};

QTEST_GUILESS_MAIN(TestOwnerReports)
#include "test_owner_reports.moc"
