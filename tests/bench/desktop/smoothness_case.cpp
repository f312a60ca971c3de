// This case runs the app's window in this process, where a timer can tell how long its thread is kept busy.
#include <QApplication>
#include <QBuffer>
#include <QLineEdit>
#include <QTableView>
#include <QTimer>

#include "core/base/clock.h"
#include "core/volunteer/home.h"
#include "tests/bench/desktop/bench.h"
#include "tests/support/network/static_site.h"
#include "ui/desktop.h"

namespace lullwork {
namespace {

constexpr int64_t history_units = 100'000;

// A StallMeter measures the longest time between two iterations of the event loop.
class StallMeter {
 public:
  StallMeter() {
    timer_.setTimerType(Qt::PreciseTimer);
    timer_.callOnTimeout([this] { longest_ = std::max(longest_, std::exchange(lap_, {}).seconds()); });
    timer_.start(2);
  }
  double take_longest_ms() { return std::exchange(longest_, 0) * 1000; }

 private:
  QTimer timer_;
  Stopwatch lap_;
  double longest_ = 0;
};

// QTest::qWait sleeps for 10 ms at a time, which would count as stalls.
void run_for(int milliseconds) {
  QEventLoop loop;
  QTimer::singleShot(milliseconds, &loop, &QEventLoop::quit);
  loop.exec();
}

// Each entry has a result and a receipt of the usual size.
void fill_history(const Path& home, const PublicKey& project) {
  History history(Home(home).history_file());
  for (int64_t unit = 1; unit <= history_units; ++unit) {
    HistoryEntry entry{.project = project,
                       .unit = -unit,
                       .round = unit,
                       .device = "GeForce RTX 4070",
                       .tokens = 6'000'000,
                       .started = unix_time() - ((history_units - unit) * 300),
                       .seconds = 290,
                       .outcome = UnitOutcome::accepted,
                       .result = std::string(600, 'r'),
                       .receipt = std::string(600, 'r')};
    history.add(entry);
  }
}

// Returns the address of a list that is as long as any may be, and whose icons have the largest size.
std::string publish_full_list(StaticSite& site, const ProjectStatus& status) {
  QImage picture(512, 512, QImage::Format_RGB32);
  picture.fill(Qt::darkCyan);
  QBuffer icon;
  picture.save(&icon, "png");
  ProjectList list{"A full list"};
  while (list.projects.size() < max_listed_projects)
    list.projects.push_back(
        {{"https://poems.example", SigningKey::generate().public_key()}, status, icon.data().toStdString()});
  const SigningKey keeper = SigningKey::generate();
  return site.put("/list.json", {.body = sign(keeper, list)}) + "#key=" + keeper.public_key().hex();
}

void start_chatting(MainWindow& window) {
  auto* const input = window.findChild<QLineEdit*>("chat_input");
  input->setText("Once upon a time");
  emit input->returnPressed();
}

double milliseconds_to_open_history(MainWindow& window) {
  const Stopwatch timer;
  window.go_to(PageId::history);
  const QTableView* table = nullptr;
  wait_until("the history's rows", [&] {
    run_for(1);
    table = window.findChild<QTableView*>("history_table");
    return table != nullptr && table->isVisible() && table->model()->rowCount() > 0;
  });
  window.repaint();
  return timer.seconds() * 1000;
}

}  // namespace

void smoothness_case(DesktopFixture& fixture) {
  const ScopedEnvironment with_fixture(fixture.environment());
  std::string name = "bench_desktop";
  int argc = 1;
  std::array<char*, 2> argv = {name.data(), nullptr};
  const QApplication application(argc, argv.data());

  Overrides short_units = endless_tiny();
  short_units.emplace_back("recipe.steps", "10");
  TestProject project(1, short_units);
  project.serve();
  const Path home = project.scratch() / "home";
  StaticSite site;
  prepare_home(home, project.invite(), [&](Preferences& preferences) {
    preferences.upload_mbit_per_second = 4;
    preferences.project_lists = {publish_full_list(site, project.status())};
  });
  fill_history(home, project.invite().project_key);
  Desktop desktop({.home = home, .overrides = {.device = "cpu", .threads = 1, .always = true}});
  wait_until("the first round", [&] {
    run_for(100);
    return project.status().round > 0;
  });

  const int64_t first_round = project.status().round;
  StallMeter meter;
  below("Opening a history of 100,000 units", milliseconds_to_open_history(desktop.window()), 300, "ms");
  double longest = 0;
  // The first visit builds the page, and counts like any other.
  for (const PageId page : {PageId::history, PageId::overview, PageId::discover, PageId::projects, PageId::chat,
                            PageId::statistics, PageId::settings, PageId::history, PageId::overview}) {
    desktop.window().go_to(page);
    if (page == PageId::discover) desktop.model().refresh_lists(ListRefresh::all);
    if (page == PageId::chat) start_chatting(desktop.window());
    run_for(6000);
    const double stall = meter.take_longest_ms();
    note(formatted("{}: at most {:.0f} ms", page, stall));
    longest = std::max(longest, stall);
  }
  below("The longest stall of the window's thread while it trains and transfers", longest, 50, "ms");
  require(desktop.model().view().lists.at(0).list != nullptr &&
              desktop.window().findChild<QWidget*>("chat_answer") != nullptr,
          "the list is shown and the chat is answered meanwhile");
  require(project.status().round >= first_round + 5, "rounds are trained and uploaded meanwhile");
}

}  // namespace lullwork
