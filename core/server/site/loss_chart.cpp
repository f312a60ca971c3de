#include "core/server/site/loss_chart.h"

#include <algorithm>
#include <cmath>

#include "core/base/text/text.h"

namespace lullwork {
namespace {

// 1, 2 or 5 times a power of ten, that cuts the span into at most this many parts.
double round_step(double span, int parts) {
  const double power = std::pow(10, std::floor(std::log10(span / parts)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power * parts >= span) return factor * power;
  }
  return 10 * power;
}

// Places are percentages, so that the chart fills any width while its labels keep their size.
class Axes {
 public:
  Axes(const std::vector<LossPoint>& points, int64_t rounds)
      : last_round_(std::max({int64_t{1}, rounds, points.back().round})) {
    const auto [least, most] = std::ranges::minmax(points, {}, &LossPoint::loss);
    step_ = round_step(std::max({most.loss - least.loss, std::abs(most.loss) / 100, 0.01}), 5);
    bottom_ = std::floor(least.loss / step_) * step_;
    steps_ = std::max(1, static_cast<int>(std::ceil((most.loss - bottom_) / step_)));
  }

  double x(int64_t round) const { return 100.0 * static_cast<double>(round) / static_cast<double>(last_round_); }
  double y(double loss) const { return 100 - (100 * (loss - bottom_) / (step_ * steps_)); }

  std::string grid() const {
    std::string svg;
    const int decimals = std::max(0, static_cast<int>(std::ceil(-std::log10(step_) - 0.01)));
    for (int at = 0; at <= steps_; ++at) {
      const double loss = bottom_ + (at * step_);
      svg += formatted(R"(<line x2="100%" y1="{0:.2f}%" y2="{0:.2f}%"/><text class="y" x="-8" y="{0:.2f}%">{1}</text>)",
                       y(loss), loss < 1000 ? formatted("{:.{}f}", loss, decimals) : formatted("{:.0e}", loss));
    }
    const int64_t stride = std::max<int64_t>(1, std::llround(round_step(static_cast<double>(last_round_), 5)));
    for (int64_t round = 0; round <= last_round_; round += stride)
      svg += formatted(R"(<text class="x" x="{:.2f}%" y="100%" dy="22">{}</text>)", x(round), with_commas(round));
    return svg;
  }

 private:
  int64_t last_round_;
  double step_ = 1;
  double bottom_ = 0;
  int steps_ = 1;
};

}  // namespace

std::string loss_chart(const ProjectStatus& status) {
  std::vector<LossPoint> points = status.curve;
  std::erase_if(points, [](const LossPoint& point) { return !std::isfinite(point.loss); });
  if (points.empty()) return "";
  const Axes axes(points, status.rounds);
  std::string line;
  for (const LossPoint& point : points) line += formatted("{:.2f},{:.2f} ", axes.x(point.round), axes.y(point.loss));
  const LossPoint& first = points.front();
  const LossPoint& last = points.back();
  return formatted(R"(<div class="chart"><svg role="img" aria-label="The held-out loss went from {:.3f} )"
                   R"(at round {} to {:.3f} at round {}.">{})",
                   first.loss, first.round, last.loss, last.round, axes.grid()) +
         formatted(R"(<svg viewBox="0 0 100 100" preserveAspectRatio="none">)"
                   R"(<polygon points="{0:.2f},100 {1}{2:.2f},100"/><polyline points="{1}"/></svg>)"
                   R"(<circle cx="{2:.2f}%" cy="{3:.2f}%" r="5"/></svg></div>)",
                   axes.x(first.round), line, axes.x(last.round), axes.y(last.loss));
}

}  // namespace lullwork
