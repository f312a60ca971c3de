#include "core/base/text/line_chart.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/text/text.h"
#include "core/base/text/xml_text.h"

namespace lullwork {
namespace {

constexpr int max_tick_intervals = 5;

// These colours can be told apart with every common kind of colour blindness.
constexpr std::array series_colours = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                       "#e69f00", "#56b4e9", "#6b4c00", "#999999"};
constexpr std::string_view baseline_stroke = R"(stroke="#000" stroke-width="1.5" stroke-dasharray="6 4")";

// The plot area is the rectangle within the axes. Its top left corner is the origin of all coordinates.
struct PlotArea {
  double width = 0;
  double height = 0;
  std::string_view unit;
};

// In a page, positions are percentages, so that the chart fills any width while its labels keep their size.
constexpr PlotArea inline_area{100, 100, "%"};
constexpr PlotArea standalone_area{490, 320, ""};

// Returns 1, 2 or 5 times a power of ten that cuts the span into at most `max_tick_intervals` parts.
double tick_step(double span) {
  const double power = std::pow(10, std::floor(std::log10(span / max_tick_intervals)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power * max_tick_intervals >= span) return factor * power;
  }
  return 10 * power;
}

std::vector<ChartPoint> finite_points(const ChartSeries& series) {
  std::vector<ChartPoint> points = series.points;
  std::erase_if(points, [](const ChartPoint& point) { return !std::isfinite(point.y); });
  return points;
}

// A Plot maps a chart's values to coordinates in its plot area, and draws what both forms of the chart share.
class Plot {
 public:
  Plot(const LineChart& chart, const PlotArea& area) : x_axis_(chart.x_axis), area_(area) {
    std::vector<double> values;
    if (chart.baseline && std::isfinite(chart.baseline->y)) values.push_back(chart.baseline->y);
    for (const ChartSeries& series : chart.series) {
      for (const ChartPoint& point : finite_points(series)) values.push_back(point.y);
    }
    if (values.empty()) values.push_back(0);
    const auto [least, most] = std::ranges::minmax(values);
    y_step_ = tick_step(std::max({most - least, std::abs(most) / 100, 0.01}));
    y_bottom_ = std::floor(least / y_step_) * y_step_;
    y_intervals_ = std::max(1, static_cast<int>(std::ceil((most - y_bottom_) / y_step_)));
  }

  double x(int64_t value) const {
    if (x_axis_.first == x_axis_.last) return area_.width / 2;
    const auto scaled = [&](int64_t count) {
      return x_axis_.is_logarithmic ? std::log(static_cast<double>(count)) : static_cast<double>(count);
    };
    return area_.width * (scaled(value) - scaled(x_axis_.first)) / (scaled(x_axis_.last) - scaled(x_axis_.first));
  }

  double y(double value) const {
    return area_.height - (area_.height * (value - y_bottom_) / (y_step_ * y_intervals_));
  }

  // Returns the value of a <polyline>'s attribute `points`, which never has units.
  std::string vertices(const std::vector<ChartPoint>& points) const {
    std::string list;
    for (const ChartPoint& point : points) list += formatted("{:.2f},{:.2f} ", x(point.x), y(point.y));
    return list;
  }

  std::string circle(const ChartPoint& point, std::string_view attributes) const {
    return formatted(R"(<circle cx="{0:.2f}{2}" cy="{1:.2f}{2}" {3}/>)", x(point.x), y(point.y), area_.unit,
                     attributes);
  }

  std::string horizontal_line(double value, std::string_view attributes = "") const {
    return formatted(R"(<line x2="{0}{2}" y1="{1:.2f}{2}" y2="{1:.2f}{2}"{3}{4}/>)", area_.width, y(value), area_.unit,
                     attributes.empty() ? "" : " ", attributes);
  }

  std::string grid() const {
    std::string svg;
    const int decimals = std::max(0, static_cast<int>(std::ceil(-std::log10(y_step_) - 0.01)));
    for (int i = 0; i <= y_intervals_; ++i) {
      const double value = y_bottom_ + (i * y_step_);
      const std::string label = value < 1000 ? formatted("{:.{}f}", value, decimals) : formatted("{:.0e}", value);
      svg += horizontal_line(value);
      svg += formatted(R"(<text class="y" x="-8" y="{:.2f}{}">{}</text>)", y(value), area_.unit, label);
    }
    for (const int64_t tick : x_axis_.ticks) {
      svg += formatted(R"(<text class="x" x="{0:.2f}{2}" y="{1}{2}" dy="22">{3}</text>)", x(tick), area_.height,
                       area_.unit, with_commas(tick));
    }
    return svg;
  }

 private:
  ChartAxis x_axis_;
  PlotArea area_;
  double y_step_ = 1;
  double y_bottom_ = 0;
  int y_intervals_ = 1;
};

std::string legend_entry(size_t row, std::string_view stroke, const std::string& label) {
  const size_t y = 10 + (22 * row);
  return formatted(R"(<path d="M{} {}h24" {}/><text x="{}" y="{}">{}</text>)", standalone_area.width + 16, y, stroke,
                   standalone_area.width + 48, y + 4, xml_escaped(label));
}

}  // namespace

ChartAxis linear_axis(const std::string& title, int64_t last) {
  ChartAxis axis{.title = title, .last = std::max<int64_t>(1, last)};
  const int64_t step = std::max<int64_t>(1, std::llround(tick_step(static_cast<double>(axis.last))));
  for (int64_t tick = 0; tick <= axis.last; tick += step) axis.ticks.push_back(tick);
  return axis;
}

ChartAxis logarithmic_axis(const std::string& title, const std::vector<int64_t>& ticks) {
  return {title, true, ticks.empty() ? 1 : ticks.front(), ticks.empty() ? 1 : ticks.back(), ticks};
}

std::string inline_svg(const LineChart& chart) {
  const Plot plot(chart, inline_area);
  std::string svg = formatted(R"(<svg role="img" aria-label="{}">{})", xml_escaped(chart.title), plot.grid());
  for (const ChartSeries& series : chart.series) {
    const std::vector<ChartPoint> points = finite_points(series);
    if (points.empty()) continue;
    // Vertices cannot be percentages, so an inner <svg> stretches them to the box.
    svg += formatted(R"(<svg viewBox="0 0 100 100" preserveAspectRatio="none">)"
                     R"(<polygon points="{0:.2f},100 {1}{2:.2f},100"/><polyline points="{1}"/></svg>)",
                     plot.x(points.front().x), plot.vertices(points), plot.x(points.back().x));
    svg += plot.circle(points.back(), R"(r="5")");
  }
  if (chart.baseline && std::isfinite(chart.baseline->y))
    svg += plot.horizontal_line(chart.baseline->y, baseline_stroke);
  return svg + "</svg>";
}

std::string standalone_svg(const LineChart& chart) {
  const Plot plot(chart, standalone_area);
  std::string svg = formatted(
      R"svg(<svg xmlns="http://www.w3.org/2000/svg" width="720" height="430" viewBox="0 0 720 430" role="img" )svg"
      R"svg(font-family="sans-serif" font-size="13"><title>{0}</title><style>.grid line{{stroke:#ddd}})svg"
      R"svg(.x{{text-anchor:middle}}.y{{text-anchor:end;dominant-baseline:middle}}</style>)svg"
      R"svg(<rect width="720" height="430" fill="#fff"/><g transform="translate(70 50)">)svg"
      R"svg(<text y="-22" font-size="16">{0}</text><g class="grid">{1}</g>)svg"
      R"svg(<text class="x" x="{2}" y="{3}" dy="44">{4}</text>)svg",
      xml_escaped(chart.title), plot.grid(), standalone_area.width / 2, standalone_area.height,
      xml_escaped(chart.x_axis.title));
  for (size_t i = 0; i < chart.series.size(); ++i) {
    const char* const colour = series_colours[i % series_colours.size()];
    const std::string stroke = formatted(R"(stroke="{}" stroke-width="2")", colour);
    const std::vector<ChartPoint> points = finite_points(chart.series[i]);
    for (const ChartPoint& point : points) svg += plot.circle(point, formatted(R"(r="4" fill="{}")", colour));
    svg += formatted(R"(<polyline points="{}" fill="none" {}/>)", plot.vertices(points), stroke);
    svg += legend_entry(i, stroke, chart.series[i].label);
  }
  if (chart.baseline && std::isfinite(chart.baseline->y)) {
    svg += plot.horizontal_line(chart.baseline->y, baseline_stroke);
    svg += legend_entry(chart.series.size(), baseline_stroke, chart.baseline->label);
  }
  return svg + "</g></svg>\n";
}

}  // namespace lullwork
