// These tests check the text of the public page and of the metrics, without a server or a browser.
#include <cmath>

#include "core/server/site/loss_chart.h"
#include "core/server/site/metrics.h"
#include "core/server/site/page.h"
#include "tests/support/checks.h"

using namespace lullwork;

class TestPageText : public QObject {
  Q_OBJECT

 private slots:
  void the_chart_leaves_out_losses_that_are_not_finite() {
    QCOMPARE(loss_chart({.curve = {{0, 0, INFINITY}}}), "");
    const std::string chart = loss_chart({.rounds = 4, .curve = {{0, 0, 3}, {2, 0, 2}, {3, 0, INFINITY}}});
    VERIFY_CONTAINS(chart, "went from 3.000 at round 0 to 2.000 at round 2.");
    VERIFY_CONTAINS(chart, "<polyline points=\"0.00,");
    VERIFY_CONTAINS(chart, "<circle cx=\"50.00%\"");
  }

  void the_page_names_the_state_for_the_style_sheet_and_for_people() {
    const auto page = [](ProjectState state) { return render_page({.status = {.state = state}}); };
    VERIFY_CONTAINS(page(ProjectState::not_started), "state new\">Not started<");
    VERIFY_CONTAINS(page(ProjectState::training), "state training\">Training<");
    VERIFY_CONTAINS(page(ProjectState::paused), "state paused\">Paused<");
    VERIFY_CONTAINS(page(ProjectState::finished), "state finished\">Finished<");
    VERIFY_CONTAINS(page(ProjectState::stopped), "state stopped\">Not running<");
  }

  void the_metrics_have_one_series_for_each_state_of_a_served_project() {
    VERIFY_CONTAINS(render_metrics({.state = ProjectState::paused}, {}),
                    "lullwork_project_state{state=\"training\"} 0\n"
                    "lullwork_project_state{state=\"paused\"} 1\n"
                    "lullwork_project_state{state=\"finished\"} 0\n#");
  }
};

QTEST_GUILESS_MAIN(TestPageText)
#include "test_page_text.moc"
