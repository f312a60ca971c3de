#include "core/server/site/loss_chart.h"

#include <algorithm>
#include <cmath>

#include "core/base/text/line_chart.h"
#include "core/base/text/text.h"

namespace lullwork {

std::string loss_chart(const ProjectStatus& status) {
  ChartSeries curve;
  for (const LossPoint& point : status.curve) {
    if (std::isfinite(point.loss)) curve.points.push_back({point.round, point.loss});
  }
  if (curve.points.empty()) return "";
  const ChartPoint first = curve.points.front();
  const ChartPoint last = curve.points.back();
  const std::string title = formatted("The held-out loss went from {:.3f} at round {} to {:.3f} at round {}.", first.y,
                                      first.x, last.y, last.x);
  return R"(<div class="chart">)" +
         inline_svg({title, linear_axis("Round", std::max(status.rounds, last.x)), {curve}}) + "</div>";
}

std::string accuracy_chart(const RolloutStatus& status, int64_t rounds) {
  ChartSeries curve;
  for (const RolloutPoint& point : status.curve) {
    if (point.accuracy) curve.points.push_back({point.round, 100 * *point.accuracy});
  }
  if (curve.points.empty()) return "";
  const ChartPoint first = curve.points.front();
  const ChartPoint last = curve.points.back();
  const std::string title = formatted("The held-out accuracy went from {:.1f}% at round {} to {:.1f}% at round {}.",
                                      first.y, first.x, last.y, last.x);
  return R"(<div class="chart">)" + inline_svg({title, linear_axis("Round", std::max(rounds, last.x)), {curve}}) +
         "</div>";
}

}  // namespace lullwork
