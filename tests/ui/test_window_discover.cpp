// Tests the Discover page and the news of a new version, in the real window with real servers.

#include "tests/ui/list_steps.h"

using namespace lullwork;

namespace {

constexpr int64_t endless = 100'000;

}  // namespace

class TestWindowDiscover : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() { require_display(); }

  void from_a_fresh_home_and_a_list_three_clicks_start_the_training_data() {
    QTest::addColumn<int>("gpus");
    QTest::newRow("with a GPU") << 1;
    QTest::newRow("without one") << 0;
  }

  void from_a_fresh_home_and_a_list_three_clicks_start_the_training() {
    QFETCH(const int, gpus);
    TestProject project(endless, {{"name", "Poems"},
                                  {"owner", "The poetry club"},
                                  {"licence", "CC-BY-4.0"},
                                  {"description", "It <b>rhymes</b>."}});
    project.serve();
    StaticSite site;
    const Path home = project.scratch() / "home";
    give_list(home, site, {&project});
    FakePc pc(gpus);
    pc.change([](PcState& state) { state.idle_seconds = 0; });
    Driver user({.home = home, .edges = pc.edges()}, {});
    user.find("browse_projects");
    QCOMPARE(site.requests(), 0);

    user.click("browse_projects");
    user.wait_for_text("listing_purpose", "It <b>rhymes</b>.");
    QCOMPARE(user.text("listing_owner"), Wording::fact_line({"The poetry club", "CC-BY-4.0"}).simplified());
    QCOMPARE(user.text("listing_fit"), gpus > 0 ? "It fits your Test GPU 0." : "It is small enough for your CPU.");
    user.click("join_listed");
    user.click("start_now");
    wait_until([&] { return project.status().accepted > 0; }, "a unit");
  }

  void a_list_is_fetched_only_when_asked_and_outlasts_its_site() {
    TestProject project(endless, {{"name", "Poems"}});
    project.serve();
    StaticSite site;
    const VolunteerOptions options = project.volunteer();
    give_list(options.home, site, {&project});
    {
      Driver user(options);
      user.click("find_project");
      user.wait_for_text("no_listings", "See which projects");
      inspect(user, "discover-unasked");
      QCOMPARE(site.requests(), 0);
      user.click("fetch_lists");
      user.wait_for_text("listing_name", "Poems");
      QCOMPARE(accessibility_fault(user), "");
    }
    site.put("/projects.json", {503});
    Driver user(options);
    user.click("nav_discover");
    user.wait_for_text("list_problem", "could not fetch");
    user.wait_for_text("listing_name", "Poems");
    inspect(user, "discover-list-offline");
    const QString address = QString::fromStdString(user.view().lists.at(0).address);
    user.click("remove_list");
    user.wait_for_text("no_listings", "came without a project list");
    inspect(user, "discover-no-list");
    user.enter("list_address", QString::fromStdString(project.invite().link()));
    user.wait_for_text("list_address_problem", "looks like an invite");
    user.enter("list_address", address);
    user.wait_for_text("list_name", "Evening projects");
  }

  void help_whatever_fits_joins_by_itself_but_never_a_project_that_was_left() {
    TestProject left(endless, {{"name", "Left"}});
    TestProject large(endless, {{"name", "Large"}, {"model.width", "512"}, {"model.layers", "4"}});
    TestProject fitting(endless, {{"name", "Fitting"}});
    for (TestProject* const project : {&left, &large, &fitting}) project->serve();
    StaticSite site;
    FakePc pc(1);
    const Path home = left.scratch() / "home";
    give_list(home, site, {&left, &large, &fitting});
    Driver user({.home = home, .edges = pc.edges()});
    const int64_t between = (large.status().costs.gpu_memory_bytes + fitting.status().costs.gpu_memory_bytes) / 2;
    user.app().model().change([between](Preferences& all) { all.gpu_memory_gb = static_cast<double>(between) / 1e9; });
    user.app().model().join(left.invite(), false);
    user.app().model().leave(left.invite().project_key);
    user.click("nav_discover");
    user.click("help_whatever_fits");
    wait_until([&] { return fitting.status().accepted > 0; }, "work for the project that fits");
    QCOMPARE(user.view().projects.size(), 1);
    QCOMPARE(pc.trainers().back().memory_budget, between);
    user.wait_for_text(listing_of(large) + "/listing_fit", "more than your limit");
    QVERIFY(!user.find(listing_of(large) + "/join_listed").isEnabled());
    QCOMPARE(user.find<QPushButton>(listing_of(fitting) + "/join_listed").text(), "Joined");
    inspect(user, "discover");
  }

  void a_new_version_is_looked_for_only_with_consent() {
    const ScratchFolder home;
    FakePc pc(1);
    StaticSite site;
    {
      Driver user({.home = home.path(), .edges = pc.edges(), .version_file = ""}, {});
      QCOMPARE(user.visible("welcome_updates"), nullptr);
    }
    Driver user(
        {.home = home.path(), .edges = pc.edges(), .version_file = site.put("/version.txt", {.body = "99.1.0\n"})}, {});
    QString announced;
    connect(&user.app().notifier(), &Notifier::notification_ready, this,
            [&](const QString& title) { announced = title; });
    inspect(user, "welcome");
    QCOMPARE(site.requests(), 0);
    user.click("welcome_updates");
    user.click("skip_welcome");
    user.wait_for_text("new_version", "Lullwork 99.1.0 is out");
    QCOMPARE(announced, "Lullwork 99.1.0 is out");
    QCOMPARE(site.requests(), 1);
    inspect(user, "overview-empty");
  }
};

WINDOW_TEST_MAIN(TestWindowDiscover)
#include "test_window_discover.moc"
