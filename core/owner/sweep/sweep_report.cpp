#include "core/owner/sweep/sweep_report.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "core/server/site/html.h"

namespace lullwork {
namespace {

// They can be told apart with every common kind of colour blindness.
constexpr std::array<const char*, max_sweep_values> colours = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                                               "#e69f00", "#56b4e9", "#6b4c00", "#999999"};

std::set<int64_t> values_of(const Sweep& sweep, int64_t SweepCell::* axis) {
  std::set<int64_t> values;
  for (const SweepCell& cell : sweep.cells) values.insert(cell.*axis);
  return values;
}

std::string loss_text(std::optional<double> loss) { return loss ? formatted("{:.4f}", *loss) : "diverged"; }

class Plot {
 public:
  static constexpr double left = 70;
  static constexpr double right = 560;
  static constexpr double top = 50;
  static constexpr double bottom = 370;

  explicit Plot(const Sweep& sweep) : crowds_(values_of(sweep, &SweepCell::volunteers)) {
    std::vector<double> losses;
    if (sweep.baseline_loss) losses.push_back(*sweep.baseline_loss);
    for (const SweepCell& cell : sweep.cells) {
      if (cell.outcome.loss) losses.push_back(*cell.outcome.loss);
    }
    if (losses.empty()) losses.push_back(0);
    const auto [least, most] = std::ranges::minmax(losses);
    const double span = std::max({most - least, most / 100, 0.05});
    const double power = std::pow(10, std::floor(std::log10(span / 2)));
    step_ = span / power > 8 ? 2 * power : (span / power > 4 ? power : power / 2);
    lowest_ = step_ * std::floor(least / step_);
    lines_ = 1 + static_cast<int>((most - lowest_) / step_);
  }

  // Crowds are spaced by their logarithm.
  double x(int64_t volunteers) const {
    const double span = std::log(*crowds_.rbegin()) - std::log(*crowds_.begin());
    const double share = span == 0 ? 0.5 : (std::log(volunteers) - std::log(*crowds_.begin())) / span;
    return left + 20 + (share * (right - left - 40));
  }
  double y(double loss) const { return bottom - ((bottom - top) * (loss - lowest_) / (step_ * lines_)); }

  std::string axes() const {
    std::string svg;
    for (int line = 0; line <= lines_; ++line) {
      const double loss = lowest_ + (line * step_);
      svg += formatted(R"(<path d="M{} {:.1f}H{}" stroke="#ddd"/>)", left, y(loss), right);
      svg += formatted(R"(<text x="{}" y="{:.1f}" text-anchor="end">{:.4g}</text>)", left - 8, y(loss) + 4, loss);
    }
    for (const int64_t crowd : crowds_)
      svg += formatted(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{}</text>)", x(crowd), bottom + 20, crowd);
    return svg +
           formatted(R"(<text x="{}" y="{}" text-anchor="middle">Volunteers</text>)", (left + right) / 2, bottom + 42);
  }

 private:
  std::set<int64_t> crowds_;
  double lowest_ = 0;
  double step_ = 1;
  int lines_ = 1;
};

std::string legend_entry(size_t place, const std::string& stroke, const std::string& label) {
  const double y = Plot::top + 10 + (22 * static_cast<double>(place));
  return formatted(R"(<path d="M{} {}h24" {}/><text x="{}" y="{}">{}</text>)", Plot::right + 16, y, stroke,
                   Plot::right + 48, y + 4, label);
}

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
                      gap ? formatted("{:+.1f}%", 100 * *gap) : "", outcome.loss ? as_size(outcome.bytes) : "",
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
                     number(sweep.gap_of(cell)), outcome.bytes);
  }
  return csv;
}

std::string sweep_svg(const Sweep& sweep) {
  const Plot plot(sweep);
  const std::string title =
      formatted("Held-out loss of {} after {} tokens", escaped(printable(sweep.model)), with_commas(sweep.tokens));
  std::string svg = formatted(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="720" height="430" viewBox="0 0 720 430" role="img" )"
      R"(font-family="sans-serif" font-size="13"><title>{0}</title><rect width="720" height="430" fill="#fff"/>)"
      R"(<text x="{1}" y="28" font-size="16">{0}</text>{2})",
      title, Plot::left, plot.axes());
  size_t place = 0;
  for (const int64_t steps : values_of(sweep, &SweepCell::steps)) {
    const char* const colour = colours.at(place);
    std::string points;
    for (const SweepCell& cell : sweep.cells) {
      if (cell.steps != steps || !cell.outcome.loss) continue;
      const double x = plot.x(cell.volunteers);
      const double y = plot.y(*cell.outcome.loss);
      points += formatted("{:.1f},{:.1f} ", x, y);
      svg += formatted(R"(<circle cx="{:.1f}" cy="{:.1f}" r="4" fill="{}"/>)", x, y, colour);
    }
    const std::string stroke = formatted(R"(stroke="{}" stroke-width="2")", colour);
    svg += formatted(R"(<polyline points="{}" fill="none" {}/>)", points, stroke);
    svg += legend_entry(place++, stroke, formatted("{} step{}", steps, steps == 1 ? "" : "s"));
  }
  if (sweep.baseline_loss) {
    const std::string stroke = R"(stroke="#000" stroke-width="1.5" stroke-dasharray="6 4")";
    svg += formatted(R"(<path d="M{} {:.1f}H{}" {}/>)", Plot::left, plot.y(*sweep.baseline_loss), Plot::right, stroke);
    svg += legend_entry(place, stroke, "One process");
  }
  return svg + "</svg>\n";
}

}  // namespace lullwork
