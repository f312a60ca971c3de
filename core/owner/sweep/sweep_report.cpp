#include "core/owner/sweep/sweep_report.h"

#include <set>

#include "core/base/text/line_chart.h"
#include "core/base/text/text.h"

namespace lullwork {
namespace {

std::set<int64_t> values_of(const Sweep& sweep, int64_t SweepCell::* axis) {
  std::set<int64_t> values;
  for (const SweepCell& cell : sweep.cells) values.insert(cell.*axis);
  return values;
}

std::string loss_text(std::optional<double> loss) { return loss ? formatted("{:.4f}", *loss) : "diverged"; }

}  // namespace

std::string sweep_text(const Sweep& sweep) {
  std::string text = formatted("Held-out loss after {} tokens. One process, with {} rows a step: {}\n\n",
                               with_commas(sweep.tokens), sweep.baseline_rows_per_step, loss_text(sweep.baseline_loss));
  constexpr const char* layout = "{:>10}  {:>5}  {:>11}  {:>8}  {:>19}  {:>8}{}\n";
  text += formatted(layout, "Volunteers", "Steps", "Rows a step", "Loss", "Against one process", "Traffic", "");
  for (const SweepCell& cell : sweep.cells) {
    const CrowdOutcome& outcome = cell.outcome;
    const std::optional<double> gap = sweep.gap_of(cell);
    const bool some_idle = outcome.loss && outcome.most_at_work < cell.volunteers;
    text += formatted(layout, cell.volunteers, cell.steps, cell.rows_per_step, loss_text(outcome.loss),
                      gap ? formatted("{:+.1f}%", 100 * *gap) : "", outcome.loss ? as_size(outcome.traffic_bytes) : "",
                      some_idle ? formatted("  only {} get work", outcome.most_at_work) : "");
  }
  return text;
}

std::string sweep_csv(const Sweep& sweep) {
  const auto number = [](std::optional<double> value) { return value ? formatted("{:.6f}", *value) : ""; };
  std::string csv = "volunteers,steps,rows_per_step,rounds,volunteers_at_work,loss,baseline_loss,gap,traffic_bytes\n";
  for (const SweepCell& cell : sweep.cells) {
    const CrowdOutcome& outcome = cell.outcome;
    csv += formatted("{},{},{},{},{},{},{},{},{}\n", cell.volunteers, cell.steps, cell.rows_per_step, outcome.rounds,
                     outcome.most_at_work, number(outcome.loss), number(sweep.baseline_loss),
                     number(sweep.gap_of(cell)), outcome.traffic_bytes);
  }
  return csv;
}

std::string sweep_svg(const Sweep& sweep) {
  const std::set<int64_t> volunteers = values_of(sweep, &SweepCell::volunteers);
  LineChart chart{
      .title = formatted("Held-out loss of {} after {} tokens", printable(sweep.model), with_commas(sweep.tokens)),
      .x_axis = logarithmic_axis("Volunteers", {volunteers.begin(), volunteers.end()})};
  for (const int64_t steps : values_of(sweep, &SweepCell::steps)) {
    ChartSeries series{.label = formatted("{} step{}", steps, steps == 1 ? "" : "s")};
    for (const SweepCell& cell : sweep.cells) {
      if (cell.steps == steps && cell.outcome.loss) series.points.push_back({cell.volunteers, *cell.outcome.loss});
    }
    chart.series.push_back(std::move(series));
  }
  if (sweep.baseline_loss) chart.baseline = ChartBaseline{"One process", *sweep.baseline_loss};
  return standalone_svg(chart);
}

}  // namespace lullwork
