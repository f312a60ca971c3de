// These functions draw a line chart as SVG, either for a web page or as a file of its own. They escape all text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace lullwork {

// The x axis counts something, such as rounds or volunteers. The y axis is always fitted to the values.
struct ChartAxis {
  std::string title;
  bool is_logarithmic = false;
  int64_t first = 0;
  int64_t last = 1;
  std::vector<int64_t> ticks;
};

// The axis runs from zero to `last`, which counts as at least 1, and has ticks at round numbers.
ChartAxis linear_axis(const std::string& title, int64_t last);
// The axis spans the ticks, which must be positive and in ascending order.
ChartAxis logarithmic_axis(const std::string& title, const std::vector<int64_t>& ticks);

struct ChartPoint {
  int64_t x = 0;
  // A point whose y is not finite is left out.
  double y = 0;
};

struct ChartSeries {
  std::string label;
  std::vector<ChartPoint> points;
};

// A ChartBaseline is a dashed horizontal line to compare the series with.
struct ChartBaseline {
  std::string label;
  double y = 0;
};

struct LineChart {
  std::string title;
  ChartAxis x_axis;
  std::vector<ChartSeries> series;
  std::optional<ChartBaseline> baseline;
};

// The chart fills the box that the page gives it, and the page's style sheet colours it. The grid is made of <line>
// elements and of <text> elements with the classes "x" and "y". Each series is a <polygon> for the area under it, a
// <polyline>, and a <circle> on its last point. The title is only for screen readers, and there is no legend.
std::string inline_svg(const LineChart& chart);

// The chart is a whole SVG document with a title and a legend. Each series is a <polyline> in a colour of its own, with
// a <circle> on every point. The colours repeat after eight series.
std::string standalone_svg(const LineChart& chart);

}  // namespace lullwork
