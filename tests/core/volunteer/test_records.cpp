// These tests check the history, the statistics, and the reports that are made from them.
#include "core/base/log.h"
#include "core/base/text/text.h"
#include "core/volunteer/history/reports.h"
#include "core/volunteer/history/statistics.h"
#include "core/volunteer/history/usage_meter.h"
#include "core/volunteer/home.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

PublicKey key_of(const std::string& project) { return PublicKey("key of " + project); }

struct Records {
  ScratchFolder scratch;
  Home home{scratch.path()};
  History history{home.history_file()};

  HistoryEntry add(const std::string& project, int64_t unit, UnitOutcome outcome, const std::string& reason = "") {
    history.save_project({.invite = {"https://example.org", key_of(project)}, .name = project});
    HistoryEntry entry{.project = key_of(project),
                       .unit = unit,
                       .round = unit,
                       .device = "GeForce",
                       .tokens = 100,
                       .outcome = outcome,
                       .reason = reason};
    history.add(entry);
    return entry;
  }
};

}  // namespace

class TestRecords : public QObject {
  Q_OBJECT

 private slots:
  void the_history_is_filtered_and_paged_and_outlives_leaving() {
    Records records;
    for (int64_t unit = 1; unit <= 5; ++unit) records.add("Poems", unit, UnitOutcome::accepted);
    records.add("Code", 6, UnitOutcome::failed, "100% broken");
    records.history.leave_project(key_of("Poems"));
    const History& history = records.history;
    QCOMPARE(history.joined_projects().size(), 1U);
    QCOMPARE(history.count({.text = "POEM"}), 5);
    QCOMPARE(history.count({.text = "%"}), 1);
    QCOMPARE(history.count({.text = "' OR 1 --"}), 0);
    QCOMPARE(history.count({.project = key_of("Code"), .outcome = UnitOutcome::accepted}), 0);
    QCOMPARE(history.entries({.text = "3"}).at(0).project_name, "Poems");
    QCOMPARE(history.entries({}, 2, history.entries({}, 2).back().id).back().unit, 3);
    QCOMPARE(history.earning_rounds(key_of("Poems")), (std::vector<int64_t>{1, 2, 3, 4, 5}));
  }

  void outcomes_keep_their_stored_names() {
    Records records;
    std::vector<std::string> names;
    for (const UnitOutcome outcome :
         {UnitOutcome::training, UnitOutcome::uploading, UnitOutcome::accepted, UnitOutcome::pending,
          UnitOutcome::rejected, UnitOutcome::returned, UnitOutcome::interrupted, UnitOutcome::failed}) {
      records.add("Poems", 1, outcome);
      names.push_back(name_of(records.history.entries({.outcome = outcome}).at(0).outcome));
    }
    QCOMPARE(joined(names, " "), "training uploading accepted pending rejected returned interrupted failed");
  }

  void a_unit_counts_once() {
    Records records;
    HistoryEntry entry = records.add("Poems", 1, UnitOutcome::training);
    QCOMPARE(records.history.earned_tokens(), 0);
    entry.outcome = UnitOutcome::accepted;
    records.history.update(entry);
    records.history.update(entry);
    QCOMPARE(records.history.earned_tokens(key_of("Poems")), 100);
    QCOMPARE(total_of(records.history.days()).units, 1);
  }

  void energy_is_absent_without_a_reading_and_traffic_counts_by_month() {
    Records records;
    UsageMeter meter(records.history);
    meter.add_training("2031-01-31", 7200, std::nullopt);
    meter.add_traffic("2031-01-31", {.up = 5, .down = 6});
    meter.add_training("2031-02-01", 36000, 200);
    meter.add_traffic("2031-02-01", {.up = 1, .down = 2});
    QVERIFY(meter.save() && !meter.save());
    const std::vector<DayUsage> days = records.history.days();
    QVERIFY(!days.at(0).kwh && !cost_of(days.at(0), 0.3) && !cost_of(days.at(1), 0));
    QCOMPARE(cost_of(total_of(days), 0.3).value_or(0), 0.6);
    QCOMPARE(UsageMeter(records.history).bytes_in_month("2031-02-17"), 3);

    const std::vector<Milestone> all = milestones(days, "2031-02-17");
    QCOMPARE(std::ranges::find(all, "Ten hours lent", &Milestone::title)->day, "2031-02-01");
    const auto far_off = std::ranges::find(all, "A thousand hours lent", &Milestone::title);
    QCOMPARE(far_off->progress, 0.012);
    QCOMPARE(far_off->day, "");
  }

  void no_cell_of_the_csv_is_a_formula() {
    Records records;
    records.add("=HYPERLINK(\"x\")", 1, UnitOutcome::rejected, " +1;@SUM(A1)\n-2");
    records.add("Zoë, well-known", 2, UnitOutcome::accepted);
    export_history_csv(records.history, {}, records.scratch.path() / "units.csv");
    const std::string csv = read_file(records.scratch.path() / "units.csv");
    QVERIFY(csv.starts_with("\xEF\xBB\xBFstarted,project,"));
    VERIFY_CONTAINS(csv, ",\"'=HYPERLINK(\"\"x\"\")\",1,1,\"GeForce\",100,0.0,\"rejected\",\" '+1;'@SUM(A1)\n'-2\",");
    QCOMPARE_GT(csv.find(",\"Zoë, well-known\",2,"), csv.find("HYPERLINK"));
  }

  void diagnostics_hold_no_key_and_no_password() {
    Records records;
    const SigningKey identity = records.home.identity();
    const Invite invite{"https://example.org", SigningKey::generate().public_key()};
    records.add("Poems", 7, UnitOutcome::failed, "The driver crashed.");
    log_to_file(records.home.log_file(), 1000)("Joined " + invite.link());
    const VolunteerView view{.projects = {{.joined = {invite, "Poems"}}},
                             .preferences = {.proxy = "http://me:hunter2@proxy.example:8080"},
                             .identity = identity.public_key()};
    const std::string text = diagnostics(view, records.home.folder());
    for (const char* wanted : {"The driver crashed.", "Joined https://example.org", "proxy.example:8080"})
      VERIFY_CONTAINS(text, wanted);
    for (const std::string& secret : {invite.project_key.hex(), identity.public_key().hex(), std::string("hunter2")})
      QCOMPARE(text.find(secret), std::string::npos);
  }

  void the_log_cannot_fill_the_disk() {
    const ScratchFolder scratch;
    const Log log = log_to_file(scratch.path() / "log", 1000);
    for (int line = 0; line < 500; ++line) log(formatted("line {}", line));
    VERIFY_CONTAINS(read_file(scratch.path() / "log"), "line 499\n");
    uintmax_t bytes = 0;
    for (const auto& file : std::filesystem::directory_iterator(scratch.path())) bytes += file.file_size();
    QCOMPARE_LT(bytes, 2100U);
  }

  void a_streak_runs_across_months_and_holds_until_a_whole_day_is_missed() {
    std::vector<DayUsage> days;
    for (const char* day :
         {"2024-02-27", "2024-02-28", "2024-02-29", "2024-03-01", "2024-03-02", "2024-03-03", "2024-03-04"})
      days.push_back({.day = day, .units = 1});
    days[4].units = 0;
    QCOMPARE(streaks_of(days, "2024-03-05").longest, 4);
    QCOMPARE(streaks_of(days, "2024-03-05").current, 2);
    QCOMPARE(streaks_of(days, "2024-03-06").current, 0);
    const std::vector<Milestone> all = milestones(days, "2024-03-06");
    QCOMPARE(std::ranges::find(all, "A week in a row", &Milestone::title)->progress, 0.0);
    QCOMPARE(std::ranges::find(all, "Three days in a row", &Milestone::title)->day, "2024-02-29");
    QCOMPARE(std::ranges::count_if(all, &Milestone::is_next), 4);
  }
};

QTEST_GUILESS_MAIN(TestRecords)
#include "test_records.moc"
