// These tests check that both forms of a line chart are well-formed SVG with the points in the right places.
#include <QXmlStreamReader>
#include <cmath>

#include "core/base/text/line_chart.h"
#include "core/base/text/xml_text.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

// Returns -1 if the text is not well-formed XML.
int count_elements(const std::string& svg, const char* name) {
  QXmlStreamReader reader(QByteArray::fromStdString(svg));
  int count = 0;
  while (!reader.atEnd()) count += reader.readNext() == QXmlStreamReader::StartElement && reader.name() == name ? 1 : 0;
  return reader.hasError() ? -1 : count;
}

}  // namespace

class TestLineChart : public QObject {
  Q_OBJECT

 private slots:
  void a_linear_axis_has_round_ticks() {
    QCOMPARE(linear_axis("", 58).ticks, (std::vector<int64_t>{0, 20, 40}));
    QCOMPARE(linear_axis("", 0).ticks, (std::vector<int64_t>{0, 1}));
  }

  void an_inline_chart_is_placed_in_percentages() {
    const std::string svg = inline_svg({"Loss", linear_axis("", 10), {{"", {{0, 4}, {2, NAN}, {5, 2.5}}}}});
    VERIFY_CONTAINS(svg, R"(<svg role="img" aria-label="Loss"><line x2="100%" y1="100.00%" y2="100.00%"/>)");
    VERIFY_CONTAINS(svg, R"(<text class="y" x="-8" y="0.00%">4.0</text>)");
    VERIFY_CONTAINS(svg, R"(<text class="x" x="100.00%" y="100%" dy="22">10</text>)");
    VERIFY_CONTAINS(svg, R"(<polygon points="0.00,100 0.00,0.00 50.00,100.00 50.00,100"/>)");
    VERIFY_CONTAINS(svg, R"(<polyline points="0.00,0.00 50.00,100.00 "/>)");
    VERIFY_CONTAINS(svg, R"(<circle cx="50.00%" cy="100.00%" r="5"/>)");
    QCOMPARE(count_elements(svg, "circle"), 1);
  }

  void a_standalone_chart_marks_every_point_and_has_a_legend() {
    const std::string svg = standalone_svg({"Loss",
                                            logarithmic_axis("Volunteers", {2, 4, 8}),
                                            {{"6 steps", {{2, 3}, {4, 3.5}, {8, 4}}}, {"12 steps", {{2, 3.25}}}},
                                            ChartBaseline{"One process", 2}});
    QCOMPARE(count_elements(svg, "polyline"), 2);
    QCOMPARE(count_elements(svg, "circle"), 4);
    VERIFY_CONTAINS(svg, R"(points="0.00,160.00 245.00,80.00 490.00,0.00 ")");
    for (const char* const label : {">Volunteers<", ">6 steps<", ">12 steps<", ">One process<"})
      VERIFY_CONTAINS(svg, label);
  }

  void a_chart_without_a_finite_value_is_still_drawn() {
    const LineChart chart{"", logarithmic_axis("", {2}), {{"", {{2, INFINITY}}}}, ChartBaseline{"", NAN}};
    for (const std::string& svg : {inline_svg(chart), standalone_svg(chart)}) {
      QCOMPARE(count_elements(svg, "circle"), 0);
      QVERIFY(svg.find("\"nan") == std::string::npos && svg.find("-nan") == std::string::npos &&
              svg.find("inf") == std::string::npos);
    }
  }

  void text_cannot_become_markup() {
    QCOMPARE(xml_escaped("<a b=\"c\">&'Zoë"), "&#60;a b=&#34;c&#34;&#62;&#38;&#39;Zoë");
    const std::string hostile = "\"><script/>&\x01";
    const LineChart chart{hostile, linear_axis(hostile, 1), {{hostile, {{1, 1}}}}, ChartBaseline{hostile, 2}};
    QCOMPARE(count_elements(inline_svg(chart), "script"), 0);
    QCOMPARE(count_elements(standalone_svg(chart), "script"), 0);
  }
};

QTEST_GUILESS_MAIN(TestLineChart)
#include "test_line_chart.moc"
