// An owner steers a real project, from its folder, from afar and from the command line.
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

// A coordinator whose two clocks the test sets, and an owner beside it.
struct Books {
  Books() {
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
    const std::string key = setup.key.public_key();
    const Result result{unit.id, {{"delta", setup.blobs.add(flat_delta(unit.job, 0.01F))}}, {{"loss", 1}}};
    return open_receipt(coordinator->accept({who.public_key(), result}, sign(who, key, result), now), key);
  }
  // Late, so that the round stays open.
  void earn(const SigningKey& who, const Profile& profile) const {
    coordinator->introduce({who.public_key(), profile});
    const Unit unit = lease(who);
    coordinator->release({who.public_key(), {"cpu"}}, 0);
    deliver(who, unit);
  }
  void redeem(const SigningKey& who, const NewInvite& made) const {
    coordinator->redeem({who.public_key(), {made.invite.secret}});
  }

  TestProject project{3, {{"server.lease_seconds", "100"}}};
  ProjectSetup setup = project.folder().setup(log_nowhere);
  int64_t today = unix_time();
  std::unique_ptr<Coordinator> coordinator;
  Administration owner{project.folder().path()};
  SigningKey ann = SigningKey::generate();
  SigningKey ben = SigningKey::generate();
};

struct Served {
  explicit Served(int64_t rounds = 2) : project(rounds) { project.serve(); }

  HttpAnswer send(const char* route, const std::string& json = "") const {
    const HttpCall call{.method = json.empty() ? "GET" : "POST", .url = project.invite().origin + route, .json = json};
    return curl_transport(tls_pin(key.public_key()))->send(call, {});
  }
  std::string signed_by(const SigningKey& who, const Order& order, const std::string& nonce = random_token()) const {
    return sign(who, key.public_key(),
                SignedOrder{open_challenge(send(challenge_route).body, key.public_key()), nonce, order});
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
    Books books;
    const Unit unit = books.lease(books.ann);
    QCOMPARE(books.owner.pause("Back on Monday").state, "paused");
    books.coordinator->tick(5000);
    books.restart();
    books.coordinator->tick(5000);
    const LeaseAnswer answer = books.ask(books.ben, 5000);
    QVERIFY(answer.paused && !answer.unit);
    VERIFY_CONTAINS(answer.reason, "paused this project: Back on Monday");
    QCOMPARE(books.project.status().state, "paused");

    QCOMPARE(books.owner.resume().state, "stopped");
    books.coordinator->tick(5000);
    books.coordinator->tick(5099);
    VERIFY_CONTAINS(books.ask(books.ben, 5099).reason, "all handed out");
    books.coordinator->tick(5101);
    QVERIFY(books.lease(books.ben, 5101).id > unit.id);
  }

  void a_result_counts_during_a_pause() {
    Books books;
    const Unit unit = books.lease(books.ann);
    books.owner.pause();
    books.coordinator->tick(5000);
    const Receipt receipt = books.deliver(books.ann, unit, 5000);
    QVERIFY(receipt.credit == "earned" && !receipt.late);
  }

  void a_volunteer_shows_the_pause_and_goes_on_after_it() {
    Served served;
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
    QVERIFY(project.status().state == "new" && project.status().rounds == 2);
    QCOMPARE(project.status().target_tokens, round_tokens + 192);
    project.serve();
    QVERIFY(donate(project.volunteer(), project.invite(), {}));

    QCOMPARE(owner.extend(round_tokens).state, "training");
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
    Books books;
    books.earn(books.ann, {});
    QVERIFY(!books.owner.create_invite({}, some_url).invite_only);
    QVERIFY(books.owner.create_invite({.uses = 1}, some_url).became_invite_only);
    QVERIFY(!books.owner.create_invite({.uses = 1}, some_url).became_invite_only);
    QVERIFY(books.project.status().invite_only);
    QCOMPARE(books.ask(books.ben).refusal, "invite_needed");
    QVERIFY(books.ask(books.ann).unit.has_value());
    books.owner.set_invite_only(false);
    QCOMPARE(books.ask(books.ben).refusal, "");
  }

  void a_use_is_one_key_for_good() {
    Books books;
    const NewInvite made = books.owner.create_invite({.label = "Chess club", .uses = 1}, some_url);
    books.redeem(books.ann, made);
    books.redeem(books.ann, made);
    VERIFY_FAILS(books.redeem(books.ben, made), "used up");
    const InviteRecord record = books.owner.revoke_invite(made.record.id);
    QVERIFY(record.uses == 1 && record.label == "Chess club" && record.state == "revoked");
    VERIFY_FAILS(books.redeem(books.ben, made), "revoked");
    VERIFY_FAILS(books.redeem(books.ben, {{.secret = std::string(32, '0')}}), "does not know this invite");
    VERIFY_FAILS(books.owner.revoke_invite(7), "no invite 7");
    books.restart();
    books.redeem(books.ann, made);
    QVERIFY(books.ask(books.ann).unit.has_value());
    books.coordinator.reset();
    QVERIFY(!any_file_holds(books.project.folder().path(), made.invite.secret));
  }

  void an_invite_expires_by_the_servers_clock() {
    Books books;
    const NewInvite made = books.owner.create_invite({.seconds = 3600}, some_url);
    books.today = made.record.created + 3599;
    books.redeem(books.ann, made);
    books.today += 1;
    VERIFY_FAILS(books.redeem(books.ben, made), "expired");
    QVERIFY(books.ask(books.ann).unit.has_value());
    // It keeps nobody out whom the plain link would let in.
    books.owner.set_invite_only(false);
    books.redeem(books.ben, made);
    QCOMPARE(books.owner.invites().at(0).uses, 1);
  }

  void a_link_keeps_its_secret_out_of_errors() {
    const Invite invite{some_url, std::string(64, 'a'), std::string(32, '7')};
    QVERIFY(parse_invite("Join (" + invite.link() + ").") == invite);
    const std::string cut = error_of([&] { parse_invite(invite.link().substr(0, invite.link().size() - 1)); });
    VERIFY_CONTAINS(cut, "Copy the whole link");
    QVERIFY(cut.find("777") == std::string::npos);
  }

  void a_volunteer_keeps_its_secret_until_it_is_redeemed() {
    Served served;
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
    Served served;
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
    Served served;
    const Invite invite = served.invite({}).invite;
    served.owner.pause();
    auto outcome = std::async([&] { return error_of([&] { donate(served.project.volunteer(), invite, {}); }); });
    const Path log = Home(served.project.volunteer().home).log_file();
    EVENTUALLY(std::filesystem::exists(log) && read_file(log).find("has paused") != std::string::npos);
    served.owner.ban(served.owner.volunteers().at(0).key);
    VERIFY_CONTAINS(outcome.get(), "has banned this volunteer");
  }

  void a_banned_volunteer_loses_its_units_and_its_places() {
    Books books;
    books.earn(books.ann, {"Ann", "Owls"});
    books.earn(books.ben, {"Ben", "OWLS"});
    QCOMPARE(books.owner.teams().at(0).members, 2);
    const Unit held = books.lease(books.ann);
    QVERIFY(books.owner.ban(books.ann.public_key().substr(0, 12)).banned);
    QCOMPARE(books.ask(books.ann).refusal, "banned");
    VERIFY_FAILS(books.deliver(books.ann, held), "has banned this volunteer");
    QVERIFY(std::get<TrainJob>(books.lease(books.ben).job).rows == std::get<TrainJob>(held.job).rows);
    const Leaderboard board = books.coordinator->leaderboard(books.ann.public_key());
    QVERIFY(board.volunteers == 1 && !board.own && board.top_volunteers.at(0).name == "Ben");
    QCOMPARE(board.top_teams.at(0).tokens, round_tokens);
    QCOMPARE(books.owner.teams().at(0).earned_tokens, round_tokens);
    QCOMPARE(books.owner.teams().at(0).pending_tokens, round_tokens);

    books.owner.unban(books.ann.public_key());
    QCOMPARE(books.ask(books.ann).refusal, "");
    QCOMPARE(books.coordinator->leaderboard("").top_teams.at(0).tokens, 2 * round_tokens);
  }

  void a_hidden_name_stays_hidden_when_it_changes() {
    Books books;
    const std::string key = books.ann.public_key();
    books.earn(books.ann, {"Rude", "Ruder"});
    books.owner.hide_name(key);
    QVERIFY(books.coordinator->introduce({key, {"Ann", "Owls", 2}}).current);
    const Leaderboard board = books.coordinator->leaderboard(key);
    QVERIFY(board.top_volunteers.at(0).name == key.substr(0, 8) && board.top_volunteers.at(0).team.empty());
    QVERIFY(board.top_teams.empty() && books.owner.teams().empty());
    QCOMPARE(books.owner.show_name(key).name, "Ann");
    QCOMPARE(books.coordinator->leaderboard(key).top_teams.at(0).name, "Owls");
  }

  void a_crowd_is_listed_whole_and_a_key_must_be_unique() {
    const Served served;
    Ledger ledger(served.project.folder().ledger_file());
    Transaction transaction = ledger.transaction();
    for (int64_t number = 0; number < page_items + 1; ++number)
      ledger.credit(formatted("{:x}{:f<60}", 0x1000 + number, ""), number);
    transaction.commit();
    Administration remote(served.project.invite(), served.project.folder().key_file());
    const std::vector<Person> people = remote.volunteers();
    QVERIFY(std::ssize(people) == page_items + 1 && people.front().earned_tokens == page_items);
    VERIFY_FAILS(remote.ban("100"), "Several volunteers");
    VERIFY_FAILS(remote.ban("abc"), "No volunteer's key");
    VERIFY_FAILS(remote.ban(""), "not the start of a volunteer's key");
    QCOMPARE(remote.ban("100A").earned_tokens, 10);
  }

  void only_the_projects_key_gives_orders_and_each_only_once() {
    Served served;
    const SigningKey stranger = SigningKey::generate();
    QCOMPARE(served.send(order_route, R"({"action": "set_paused", "paused": true})").status, 401);
    Json forged = Json::parse(served.signed_by(stranger, order::SetPaused{true}));
    QCOMPARE(served.send(order_route, to_text(forged)).status, 403);
    forged["key"] = served.key.public_key();
    QCOMPARE(served.send(order_route, to_text(forged)).status, 401);
    stranger.save(served.project.scratch() / "other.key");
    VERIFY_FAILS(Administration(served.project.invite(), served.project.scratch() / "other.key"), "not this project's");
    QCOMPARE(served.project.status().state, "training");

    const std::string nonce = random_token();
    const std::string order = served.signed_by(served.key, order::Extend{round_tokens}, nonce);
    const std::string answer = served.send(order_route, order).body;
    QCOMPARE(open_outcome(answer, served.key.public_key(), nonce).controls.rounds, 3);
    VERIFY_FAILS(open_outcome(answer, served.key.public_key(), random_token()), "another order");
    QCOMPARE(served.send(order_route, order).status, 403);
    // As after a lost answer.
    QCOMPARE(served.send(order_route, served.signed_by(served.key, order::Extend{round_tokens}, nonce)).status, 200);
    served.project.stop_serving();
    served.project.serve();
    QCOMPARE(served.send(order_route, order).status, 403);
    QCOMPARE(served.project.status().rounds, 3);
  }

  void orders_from_several_places_at_once_all_count() {
    const Served served;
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
    const Served served;
    const std::string link = served.project.invite().link();
    const std::string key = served.project.folder().key_file().string();
    QCOMPARE(run_lullwork({"pause", link}).status, 2);
    QVERIFY(run_lullwork({"pause", link, "--key", key, "--json"}).json()["state"] == "paused");
    QVERIFY(run_lullwork({"resume", served.folder, "--json"}).json()["state"] == "training");
    QVERIFY(run_lullwork({"extend", served.folder, "--tokens", "960", "--json"}).json()["rounds"] == 3);
    for (const char* wrong : {"7", "d", "0d", "-1h", "1.5h", "99999w", ""})
      QCOMPARE(run_lullwork({"invite", link, "--key", key, "--expires", wrong}).status, 2);

    const Finished made = run_lullwork({"invite", link, "--key", key, "--expires", "7d", "--uses", "2"});
    VERIFY_CONTAINS(made.err, "now invite-only");
    VERIFY_CONTAINS(made.err, "works only on the server's own PC");
    ProjectClient client(served.project.invite(), curl_transport);
    const SigningKey who = SigningKey::generate();
    client.redeem(who, parse_invite(made.out).secret);
    client.introduce(who, {"=1+1", "Owls"});
    const Json listed =
        run_lullwork({"invites", served.folder, "--revoke", "1", "--admission", "open", "--json"}).json();
    const Json& invite = listed["invites"][0];
    QVERIFY(listed["invite_only"] == false && invite["state"] == "revoked" && invite["uses"] == 1);
    QCOMPARE(invite["expires"].get<int64_t>() - invite["created"].get<int64_t>(), 7 * 86400);

    QVERIFY(run_lullwork({"teams", link, "--key", key, "--json"}).json()[0]["members"] == 1);
    const Path csv = served.project.scratch() / "people.csv";
    QCOMPARE(run_lullwork({"ban", served.folder, who.public_key()}).status, 0);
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
