// These tests administer a real project through its folder, over the network and from the command line.
#include <future>
#include <nlohmann/json.hpp>

#include "core/crypto/certificate.h"
#include "core/owner/admin/administration.h"
#include "core/volunteer/history/reports.h"
#include "core/volunteer/home.h"
#include "core/volunteer/projects/project_client.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"
#include "tests/support/test_project.h"

using namespace lullwork;

#define EVENTUALLY(condition) QVERIFY(QTest::qWaitFor([&] { return (condition); }, 60000))

namespace {

constexpr const char* some_url = "https://poems.example";
constexpr int64_t round_tokens = TestProject::round_tokens;

// This fixture has a coordinator whose two clocks the test sets, and an owner who administers the same folder.
struct CoordinatorFixture {
  CoordinatorFixture() {
    setup.wall_clock = [this] { return today; };
    restart();
  }

  void restart() { coordinator = std::make_unique<Coordinator>(setup); }
  // The speed makes a whole round last 400 s.
  LeaseAnswer ask(const SigningKey& who, double now = 0) const {
    return coordinator->lease({who.public_key(), {"cpu", 2.4}}, now).answer;
  }
  Unit lease(const SigningKey& who, double now = 0) const {
    return open_unit(ask(who, now).unit.value_or(""), setup.key.public_key());
  }
  Receipt deliver(const SigningKey& who, const Unit& unit, double now = 0) const {
    const PublicKey key = setup.key.public_key();
    const Result result{unit.id, {{"delta", setup.blobs.add(flat_delta(unit.job, 0.01F))}}, {{"loss", 1}}};
    return open_receipt(coordinator->leases().accept({who.public_key(), result}, sign(who, key, result), now), key);
  }
  // The result is delivered late, so that the round stays open.
  void earn(const SigningKey& who, const Profile& profile) const {
    coordinator->roster().introduce({who.public_key(), profile});
    const Unit unit = lease(who);
    coordinator->leases().release({who.public_key(), {"cpu"}}, 0);
    deliver(who, unit);
  }
  void redeem(const SigningKey& who, const NewInvite& created) const {
    coordinator->admission().redeem({who.public_key(), {created.invite.secret}});
  }

  TestProject project{3, {{"server.lease_seconds", "100"}}};
  ProjectSetup setup = project.folder().setup(log_nowhere);
  int64_t today = unix_time();
  std::unique_ptr<Coordinator> coordinator;
  Administration owner{project.folder().path()};
  SigningKey ann = SigningKey::generate();
  SigningKey ben = SigningKey::generate();
};

struct ServerFixture {
  explicit ServerFixture(int64_t rounds = 2) : project(rounds) { project.serve(); }

  TransportResponse send(const char* route, const std::string& json = "") const {
    const TransportRequest request{
        .method = json.empty() ? "GET" : "POST", .url = project.invite().origin + route, .json = json};
    return curl_transport(tls_pin(key.public_key()))->send(request, {});
  }
  std::string signed_by(const SigningKey& who, const AdminCommand& command,
                        const std::string& nonce = random_token()) const {
    return sign(who, key.public_key(),
                SignedAdminCommand{open_challenge(send(challenge_route).body, key.public_key()), nonce, command});
  }
  NewInvite invite(const InviteTerms& terms) { return owner.create_invite(terms, project.invite().origin); }

  TestProject project;
  std::string folder = project.folder().path().string();
  SigningKey key = SigningKey::load(project.folder().key_file());
  Administration owner{project.folder().path()};
};

bool any_file_holds(const Path& folder, const std::string& text) {
  return std::ranges::any_of(std::filesystem::recursive_directory_iterator(folder), [&](const auto& entry) {
    return entry.is_regular_file() && read_file(entry.path()).find(text) != std::string::npos;
  });
}

}  // namespace

class TestAdministration : public QObject {
  Q_OBJECT

 private slots:
  void a_pause_hands_out_nothing_survives_a_restart_and_ends_no_lease() {
    CoordinatorFixture fixture;
    const Unit unit = fixture.lease(fixture.ann);
    QCOMPARE(fixture.owner.pause("Back on Monday").state, ProjectState::paused);
    fixture.coordinator->tick(5000);
    fixture.restart();
    fixture.coordinator->tick(5000);
    const LeaseAnswer answer = fixture.ask(fixture.ben, 5000);
    QVERIFY(answer.paused && !answer.unit);
    VERIFY_CONTAINS(answer.reason, "paused this project: Back on Monday");
    QCOMPARE(fixture.project.status().state, ProjectState::paused);

    QCOMPARE(fixture.owner.resume().state, ProjectState::stopped);
    fixture.coordinator->tick(5000);
    fixture.coordinator->tick(5099);
    VERIFY_CONTAINS(fixture.ask(fixture.ben, 5099).reason, "all handed out");
    fixture.coordinator->tick(5101);
    QVERIFY(fixture.lease(fixture.ben, 5101).id > unit.id);
  }

  void a_result_counts_during_a_pause() {
    CoordinatorFixture fixture;
    const Unit unit = fixture.lease(fixture.ann);
    fixture.owner.pause();
    fixture.coordinator->tick(5000);
    const Receipt receipt = fixture.deliver(fixture.ann, unit, 5000);
    QVERIFY(receipt.credit == CreditState::earned && !receipt.late);
  }

  void a_volunteer_shows_the_pause_and_goes_on_after_it() {
    ServerFixture served;
    served.owner.pause("Moving house");
    Volunteer volunteer(served.project.volunteer());
    volunteer.join(served.project.invite());
    EVENTUALLY(volunteer.view().sentence.find("Moving house") != std::string::npos);
    QCOMPARE(served.project.status().accepted, 0);
    served.owner.resume();
    EVENTUALLY(served.project.status().finished());
  }

  void an_extension_works_before_serving_and_after_the_end() {
    TestProject project(1);
    const std::string settings = read_file(project.folder().path() / "project.toml");
    Administration owner(project.folder().path());
    owner.extend(1);
    QVERIFY(project.status().state == ProjectState::not_started && project.status().rounds == 2);
    QCOMPARE(project.status().target_tokens, round_tokens + 192);
    project.serve();
    QVERIFY(donate(project.volunteer(), project.invite(), {}));

    QCOMPARE(owner.extend(round_tokens).state, ProjectState::training);
    QVERIFY(donate(project.volunteer(), project.invite(), {}));
    const ProjectStatus status = project.status();
    QVERIFY(status.finished() && status.round == 3 && status.rounds == 3 && status.curve.size() == 4);
    QCOMPARE(status.tokens, (2 * round_tokens) + 192);
    QCOMPARE(status.target_tokens, status.tokens);
    QCOMPARE(read_file(project.folder().path() / "project.toml"), settings);
    VERIFY_FAILS(owner.extend(max_project_tokens), "tokens at most");
    QVERIFY(project.status().finished());
  }

  void a_limited_invite_closes_the_project_to_all_but_those_who_worked() {
    CoordinatorFixture fixture;
    fixture.earn(fixture.ann, {});
    QVERIFY(!fixture.owner.create_invite({}, some_url).invite_only);
    QVERIFY(fixture.owner.create_invite({.uses = 1}, some_url).became_invite_only);
    QVERIFY(!fixture.owner.create_invite({.uses = 1}, some_url).became_invite_only);
    QVERIFY(fixture.project.status().invite_only);
    QCOMPARE(fixture.ask(fixture.ben).refusal, RefusalCode::invite_needed);
    QVERIFY(fixture.ask(fixture.ann).unit.has_value());
    fixture.owner.set_invite_only(false);
    QVERIFY(!fixture.ask(fixture.ben).refusal.has_value());
  }

  void a_use_of_an_invite_admits_one_key_permanently() {
    CoordinatorFixture fixture;
    const NewInvite created = fixture.owner.create_invite({.label = "Chess club", .uses = 1}, some_url);
    fixture.redeem(fixture.ann, created);
    fixture.redeem(fixture.ann, created);
    VERIFY_FAILS(fixture.redeem(fixture.ben, created), "used up");
    const InviteRecord record = fixture.owner.revoke_invite(created.record.id);
    QVERIFY(record.uses == 1 && record.label == "Chess club" && record.state == InviteState::revoked);
    VERIFY_FAILS(fixture.redeem(fixture.ben, created), "revoked");
    VERIFY_FAILS(fixture.redeem(fixture.ben, {{.secret = std::string(32, '0')}}), "does not know this invite");
    VERIFY_FAILS(fixture.owner.revoke_invite(7), "no invite 7");
    fixture.restart();
    fixture.redeem(fixture.ann, created);
    QVERIFY(fixture.ask(fixture.ann).unit.has_value());
    fixture.coordinator.reset();
    QVERIFY(!any_file_holds(fixture.project.folder().path(), created.invite.secret));
  }

  void an_invite_expires_by_the_servers_clock() {
    CoordinatorFixture fixture;
    const NewInvite created = fixture.owner.create_invite({.seconds = 3600}, some_url);
    fixture.today = created.record.created + 3599;
    fixture.redeem(fixture.ann, created);
    fixture.today += 1;
    VERIFY_FAILS(fixture.redeem(fixture.ben, created), "expired");
    QVERIFY(fixture.ask(fixture.ann).unit.has_value());
    // An expired invite keeps nobody out whom the plain link would let in.
    fixture.owner.set_invite_only(false);
    fixture.redeem(fixture.ben, created);
    QCOMPARE(fixture.owner.invites().at(0).uses, 1);
  }

  void a_volunteer_keeps_its_secret_until_it_is_redeemed() {
    ServerFixture served;
    const Invite invite = served.invite({.uses = 1}).invite;
    const VolunteerOptions options = served.project.volunteer();
    const auto stored = [&] { return History(Home(options.home).history_file()).joined_projects().at(0); };
    served.project.stop_serving();
    {
      Volunteer volunteer(options);
      volunteer.join(invite);
      EVENTUALLY(!volunteer.view().projects.at(0).unreachable.empty());
      QVERIFY(diagnostics(volunteer.view(), options.home).find(invite.secret) == std::string::npos);
    }
    QVERIFY(stored().secret == invite.secret && stored().invite == served.project.invite());
    served.project.serve();
    QVERIFY(donate(options, std::nullopt, {}));
    QCOMPARE(stored().secret, "");
    QCOMPARE(served.owner.volunteers().at(0).invite.value_or(0), 1);
    QVERIFY(read_file(Home(options.home).log_file()).find(invite.secret) == std::string::npos);
  }

  void a_refused_volunteer_is_told_why_and_stops() {
    ServerFixture served;
    const NewInvite revoked = served.invite({.uses = 1});
    served.owner.revoke_invite(revoked.record.id);
    VERIFY_FAILS(donate(served.project.volunteer(), served.project.invite(), {}), "by invite only");
    const Finished refused = run_lullwork(
        {"donate", revoked.invite.link(), "--device", "cpu", "--home", served.project.volunteer().home.string()});
    QCOMPARE(refused.status, 1);
    VERIFY_CONTAINS(refused.err, "This invite has been revoked");
    QVERIFY(refused.err.find(revoked.invite.secret) == std::string::npos);
    QVERIFY(donate(served.project.volunteer(), served.invite({}).invite, {}));
  }

  void a_volunteer_that_is_banned_while_it_waits_stops() {
    ServerFixture served;
    const Invite invite = served.invite({}).invite;
    served.owner.pause();
    auto outcome = std::async([&] { return error_of([&] { donate(served.project.volunteer(), invite, {}); }); });
    const Path log = Home(served.project.volunteer().home).log_file();
    EVENTUALLY(std::filesystem::exists(log) && read_file(log).find("has paused") != std::string::npos);
    served.owner.ban(served.owner.volunteers().at(0).key.hex());
    VERIFY_CONTAINS(outcome.get(), "has banned this volunteer");
  }

  void a_banned_volunteer_loses_its_units_and_its_leaderboard_entries() {
    CoordinatorFixture fixture;
    fixture.earn(fixture.ann, {"Ann", "Owls"});
    fixture.earn(fixture.ben, {"Ben", "OWLS"});
    QCOMPARE(fixture.owner.teams().at(0).members, 2);
    const Unit held = fixture.lease(fixture.ann);
    QVERIFY(fixture.owner.ban(fixture.ann.public_key().hex().substr(0, 12)).banned);
    QCOMPARE(fixture.ask(fixture.ann).refusal, RefusalCode::banned);
    VERIFY_FAILS(fixture.deliver(fixture.ann, held), "has banned this volunteer");
    QVERIFY(std::get<TrainJob>(fixture.lease(fixture.ben).job).rows == std::get<TrainJob>(held.job).rows);
    const Leaderboard board = fixture.coordinator->ledger().volunteers().leaderboard(fixture.ann.public_key());
    QVERIFY(board.volunteers == 1 && !board.own && board.top_volunteers.at(0).name == "Ben");
    QCOMPARE(board.top_teams.at(0).tokens, round_tokens);
    QCOMPARE(fixture.owner.teams().at(0).earned_tokens, round_tokens);
    QCOMPARE(fixture.owner.teams().at(0).pending_tokens, round_tokens);

    fixture.owner.unban(fixture.ann.public_key().hex());
    QVERIFY(!fixture.ask(fixture.ann).refusal.has_value());
    QCOMPARE(fixture.coordinator->ledger().volunteers().leaderboard({}).top_teams.at(0).tokens, 2 * round_tokens);
  }

  void a_hidden_name_stays_hidden_when_it_changes() {
    CoordinatorFixture fixture;
    const PublicKey key = fixture.ann.public_key();
    fixture.earn(fixture.ann, {"Rude", "Ruder"});
    fixture.owner.hide_name(key.hex());
    QVERIFY(fixture.coordinator->roster().introduce({key, {"Ann", "Owls", 2}}).current);
    const Leaderboard board = fixture.coordinator->ledger().volunteers().leaderboard(key);
    QVERIFY(board.top_volunteers.at(0).name == key.hex().substr(0, 8) && board.top_volunteers.at(0).team.empty());
    QVERIFY(board.top_teams.empty() && fixture.owner.teams().empty());
    QCOMPARE(fixture.owner.show_name(key.hex()).name, "Ann");
    QCOMPARE(fixture.coordinator->ledger().volunteers().leaderboard(key).top_teams.at(0).name, "Owls");
  }

  void a_crowd_is_listed_whole_and_a_key_must_be_unique() {
    const ServerFixture served;
    Ledger ledger(served.project.folder().ledger_file());
    Transaction transaction = ledger.transaction();
    for (int64_t number = 0; number < admin_page_size + 1; ++number)
      ledger.volunteers().add_credit(PublicKey(formatted("{:x}{:f<60}", 0x1000 + number, "")), number);
    transaction.commit();
    Administration remote(served.project.invite(), served.project.folder().key_file());
    const std::vector<VolunteerRecord> volunteers = remote.volunteers();
    QVERIFY(std::ssize(volunteers) == admin_page_size + 1 && volunteers.front().earned_tokens == admin_page_size);
    VERIFY_FAILS(remote.ban("100"), "Several volunteers");
    VERIFY_FAILS(remote.ban("abc"), "No volunteer's key");
    VERIFY_FAILS(remote.ban(""), "not the start of a volunteer's key");
    QCOMPARE(remote.ban("100A").earned_tokens, 10);
  }

  void only_the_projects_key_signs_commands_and_each_counts_only_once() {
    ServerFixture served;
    const SigningKey stranger = SigningKey::generate();
    QCOMPARE(served.send(admin_command_route, R"({"action": "set_paused", "paused": true})").status, 401);
    Json forged = Json::parse(served.signed_by(stranger, admin::SetPaused{true}));
    QCOMPARE(served.send(admin_command_route, to_text(forged)).status, 403);
    forged["key"] = served.key.public_key();
    QCOMPARE(served.send(admin_command_route, to_text(forged)).status, 401);
    stranger.save(served.project.scratch() / "other.key");
    VERIFY_FAILS(Administration(served.project.invite(), served.project.scratch() / "other.key"), "not this project's");
    QCOMPARE(served.project.status().state, ProjectState::training);

    const std::string nonce = random_token();
    const std::string command = served.signed_by(served.key, admin::Extend{round_tokens}, nonce);
    const std::string answer = served.send(admin_command_route, command).body;
    QCOMPARE(open_admin_result(answer, served.key.public_key(), nonce).controls.rounds, 3);
    VERIFY_FAILS(open_admin_result(answer, served.key.public_key(), random_token()), "another order");
    QCOMPARE(served.send(admin_command_route, command).status, 403);
    // An owner whose response was lost sends the same command again, with the same nonce.
    QCOMPARE(served.send(admin_command_route, served.signed_by(served.key, admin::Extend{round_tokens}, nonce)).status,
             200);
    served.project.stop_serving();
    served.project.serve();
    QCOMPARE(served.send(admin_command_route, command).status, 403);
    QCOMPARE(served.project.status().rounds, 3);
  }

  void commands_from_several_places_at_once_all_count() {
    const ServerFixture served;
    const auto extend_often = [](Administration owner) {
      for (int time = 0; time < 5; ++time) owner.extend(round_tokens);
    };
    const Path key = served.project.folder().key_file();
    std::array jobs = {std::async(extend_often, Administration(served.project.invite(), key)),
                       std::async(extend_often, Administration(served.project.invite(), key)),
                       std::async(extend_often, Administration(served.project.folder().path()))};
    for (std::future<void>& job : jobs) job.get();
    QCOMPARE(served.project.status().rounds, 17);
  }

  void the_commands_take_a_folder_or_a_link_with_the_key() {
    const ServerFixture served;
    const std::string link = served.project.invite().link();
    const std::string key = served.project.folder().key_file().string();
    QCOMPARE(run_lullwork({"pause", link}).status, 2);
    QVERIFY(run_lullwork({"pause", link, "--key", key, "--json"}).json()["state"] == "paused");
    QVERIFY(run_lullwork({"resume", served.folder, "--json"}).json()["state"] == "training");
    QVERIFY(run_lullwork({"extend", served.folder, "--tokens", "960", "--json"}).json()["rounds"] == 3);
    for (const char* wrong : {"7", "d", "0d", "-1h", "1.5h", "99999w", ""})
      QCOMPARE(run_lullwork({"invite", link, "--key", key, "--expires", wrong}).status, 2);

    const Finished created = run_lullwork({"invite", link, "--key", key, "--expires", "7d", "--uses", "2"});
    VERIFY_CONTAINS(created.err, "now invite-only");
    VERIFY_CONTAINS(created.err, "works only on the server's own PC");
    ProjectClient client(served.project.invite(), curl_transport);
    const SigningKey who = SigningKey::generate();
    client.redeem(who, parse_invite(created.out).secret);
    client.send_profile(who, {"=1+1", "Owls"});
    const Json listed =
        run_lullwork({"invites", served.folder, "--revoke", "1", "--admission", "open", "--json"}).json();
    const Json& invite = listed["invites"][0];
    QVERIFY(listed["invite_only"] == false && invite["state"] == "revoked" && invite["uses"] == 1);
    QCOMPARE(invite["expires"].get<int64_t>() - invite["created"].get<int64_t>(), 7 * 86400);

    QVERIFY(run_lullwork({"teams", link, "--key", key, "--json"}).json()[0]["members"] == 1);
    const Path csv = served.project.scratch() / "people.csv";
    QCOMPARE(run_lullwork({"ban", served.folder, who.public_key().hex()}).status, 0);
    QCOMPARE(run_lullwork({"volunteers", served.folder, "--csv", csv.string()}).status, 0);
    VERIFY_CONTAINS(read_file(csv), "\"'=1+1\",\"Owls\",0,0,0,1,banned,false");
  }

  void a_link_from_a_folder_has_the_address_last_served() {
    const TestProject project(1);
    Administration owner(project.folder().path());
    VERIFY_FAILS(owner.create_invite({.uses = 1}), "has not been served");
    QVERIFY(owner.invites().empty() && !owner.controls().invite_only);
    write_file(project.folder().path() / "address.json",
               to_text({{"version", 1}, {"origin", "https://poems.example:7355"}}));
    QCOMPARE(owner.create_invite({}).invite.origin, "https://poems.example:7355");
  }
};

QTEST_GUILESS_MAIN(TestAdministration)
#include "test_administration.moc"
