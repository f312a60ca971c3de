// Tests that each reason for not training looks different from training, in the real window with real servers.
#include "core/owner/admin/administration.h"
#include "tests/ui/driver.h"

using namespace lullwork;

namespace {

constexpr int64_t endless = 100'000;

}  // namespace

class TestWindowStates : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() { require_display(); }

  void an_owners_pause_is_told_from_work() {
    TestProject project(endless, {{"name", "Poems"}});
    project.serve();
    FakePc pc(1);
    Driver user({.home = project.scratch() / "home", .edges = pc.edges()});
    user.app().model().join(project.invite(), true);
    user.find("loss_plot");
    // The unit in hand is always of the round after those that are done.
    for (int look = 0; look < 20; ++look) {
      wait_until([&] { return user.view().devices.at(0).work.unit.has_value(); }, "a unit");
      QCOMPARE_GE(user.view().projects.at(0).status.value_or(ProjectStatus()).round + 1,
                  user.view().devices.at(0).work.unit.value_or(UnitProgress()).round);
      QTest::qWait(30);
    }
    inspect(user, "overview-working");
    Administration(project.folder().path()).pause("I am moving house.");
    user.wait_for_text("headline", "Paused by its owner");
    user.wait_for_text("sentence", "I am moving house.");
    inspect(user, "overview-owner-paused");
    user.click("nav_projects");
    user.wait_for_text("project_state", "Paused by its owner");
    inspect(user, "projects-owner-paused");
    user.click("nav_overview");
    user.click("pause");
    user.wait_for_text("sentence", "Paused until you resume");
    inspect(user, "overview-paused");
    user.click("pause");
    pc.change([](PcState& state) { state.games = {{DetectedGame::Kind::steam, "racer"}}; });
    user.wait_for_text("headline", "Paused for another app");
    inspect(user, "overview-game");
  }

  void a_wait_for_a_seat_has_its_place_and_a_countdown() {
    TestProject project(endless, {{"name", "Poems"}, {"server.seats", "1"}, {"server.seat_rounds", "100000"}});
    project.serve();
    Volunteer seated(project.volunteer("seated"));
    seated.join(project.invite());
    wait_until([&] { return project.status().accepted > 0; }, "the seat to be taken");
    Driver user(project.volunteer());
    user.app().model().join(project.invite(), true);
    user.wait_for_text("headline", "Waiting for a seat");
    user.wait_for_text("sentence", "number 1 in line");
    user.wait_for_text("sentence", "asks again in");
    const QString first = user.text("sentence");
    wait_until([&] { return user.text("sentence") != first; }, "the countdown to move");
    inspect(user, "overview-seat");
    user.click("nav_projects");
    user.wait_for_text("project_state", "Waiting for a seat");
  }

  void an_expired_invite_fails_in_the_preview() {
    TestProject project(endless);
    project.serve();
    Administration owner(project.folder().path());
    const Invite expiring = owner.create_invite({.seconds = 1}).invite;
    const Invite lasting = owner.create_invite({.uses = 1}).invite;
    Driver user(project.volunteer());
    user.click("nav_projects");
    wait_until([&] { return owner.invites().at(0).state == InviteState::expired; }, "the invite to expire");
    user.paste("invite", QString::fromStdString(expiring.link()));
    user.wait_for_text("invite_problem", "This invite has expired.");
    inspect(user, "projects-expired-invite");
    user.paste("invite", QString::fromStdString(project.invite().link()));
    user.wait_for_text("preview_remark", "by invitation");
    QVERIFY(!user.find("join").isEnabled());
    user.paste("invite", QString::fromStdString(lasting.link()));
    wait_until([&] { return user.find("join").isEnabled(); }, "a preview that can be joined");
    QCOMPARE(owner.invites().at(1).state, InviteState::valid);
  }

  void every_section_of_the_settings_fits_the_smallest_window() {
    const ScratchFolder home;
    FakePc pc(1);
    Driver user({.home = home.path(), .edges = pc.edges(), .version_file = ""});
    user.click("nav_settings");
    user.wait_for_text("check_for_updates_help", "built without a download page");
    for (const QString section : {"general", "work", "limits", "identity"}) {
      user.click("section_" + section);
      inspect(user, "settings-" + section);
    }
  }
};

WINDOW_TEST_MAIN(TestWindowStates)
#include "test_window_states.moc"
