// Profiles and the leaderboard.
#include <nlohmann/json.hpp>

#include "core/base/json.h"
#include "core/base/random.h"
#include "core/crypto/certificate.h"
#include "core/volunteer/projects/project_client.h"
#include "tests/support/checks.h"
#include "tests/support/stamping.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

std::string shown(const Place& place) {
  return formatted("{} {} [{}] {}", place.rank, place.name, place.team, place.tokens);
}

std::string shown(const std::vector<Place>& places) {
  std::vector<std::string> lines;
  lines.reserve(places.size());
  for (const Place& place : places) lines.push_back(shown(place));
  return joined(lines, ", ");
}

struct Club {
  Club() { project.serve(); }

  ProjectClient client() const { return {project.invite(), curl_transport}; }
  // A whole round's tokens. It comes late, so that the round stays open.
  void earn(const SigningKey& who, ProjectClient through) const {
    const Unit unit = through.lease(who, {"cpu", 1000}).unit.value_or(Unit{});
    through.release(who, {"cpu"});
    const Result result{unit.id, {{"delta", cache.add(flat_delta(unit.job, 0.01F))}}, {{"loss", 1}}};
    through.deliver(who, sign(who, project.invite().project_key, result), cache, {});
  }
  std::string post_profile(const std::string& envelope) const {
    return post_stamped(project.invite(), "/v1/profile", first, envelope).body;
  }
  std::string place_of(const SigningKey& who) const {
    return shown(client().leaderboard(who.public_key()).own.value_or(Place{}));
  }

  TestProject project{2};
  BlobFolder cache{project.scratch() / "cache"};
  SigningKey first = SigningKey::generate();
  SigningKey second = SigningKey::generate();
};

}  // namespace

class TestPeople : public QObject {
  Q_OBJECT

 private slots:
  void names_keep_any_script_and_lose_what_hides_or_reorders() {
    for (const char* name : {"Zoë 测试", "ثعلب", "می\u200Cروم", "👩\u200D🚀", "<b>'; DROP TABLE teams"})
      QCOMPARE(clean_name(name), name);
    QCOMPARE(clean_name("\u3000 two\r\n\twords\u00A0"), "two words");
    QCOMPARE(clean_name("a\xE2\x80\xAE"
                        "b\xE2\x80\xAC\x1B\u200B\xFF"
                        "c"),
             "abc");
    QCOMPARE(clean_name("\u3164\u200D \uFEFF"), "");
    QCOMPARE(clean_name(std::string(62, 'x') + " 测"), std::string(62, 'x'));
  }

  void the_leaderboard_ranks_volunteers_and_teams() {
    const Club club;
    const SigningKey nameless = SigningKey::generate();
    club.client().introduce(club.first, {" 狐 ", "Night owls"});
    club.client().introduce(club.second, {"heron", "NIGHT OWLS"});
    QVERIFY(!club.client().leaderboard(club.first.public_key()).own);
    for (const SigningKey* who : {&club.first, &club.first, &club.first, &club.second, &club.second, &nameless})
      club.earn(*who, club.client());
    Leaderboard board = club.client().leaderboard(club.second.public_key());
    QCOMPARE(shown(board.top_volunteers),
             "1 狐 [Night owls] 2880, 2 heron [NIGHT OWLS] 1920, 3 " + nameless.public_key().substr(0, 8) + " [] 960");
    QCOMPARE(shown(board.top_teams), "1 Night owls [] 4800");
    QCOMPARE(shown(board.own_team.value_or(Place{})), "1 Night owls [] 4800");

    club.client().introduce(club.second, {"heron", "Larks"});
    club.client().introduce(nameless, {"", "Larks"});
    board = club.client().leaderboard("");
    QCOMPARE(shown(board.top_teams), "1 Larks [] 2880, 1 Night owls [] 2880");
    club.client().introduce(club.first, {});
    board = club.client().leaderboard(club.first.public_key());
    QVERIFY(board.volunteers == 3 && board.teams == 1 && board.own && !board.own_team);
  }

  void a_replayed_profile_changes_nothing() {
    const Club club;
    const std::string& key = club.project.invite().project_key;
    for (const char* name : {"one", "two"}) club.client().introduce(club.first, {name});
    club.post_profile(sign(club.first, key, Profile{"one", "", 1}));
    club.earn(club.first, club.client());
    QCOMPARE(club.place_of(club.first), "1 two [] 960");
    club.client().introduce(club.first, {"three"});
    QVERIFY(!decode_profile_answer(club.post_profile(sign(club.first, key, Profile{"two", "", 2}))).current);
    QCOMPARE(club.place_of(club.first), "1 three [] 960");
  }

  void the_server_cleans_names_itself_and_refuses_long_or_forged_ones() {
    const Club club;
    const auto post = [&](const std::string& name, const SigningKey& signer) {
      const std::string payload = to_text({{"version", 1},
                                           {"project", club.project.invite().project_key},
                                           {"name", name},
                                           {"team", ""},
                                           {"revision", 1}});
      return club.post_profile(to_text({{"payload", payload},
                                        {"key", club.first.public_key()},
                                        {"signature", signer.sign("lullwork/profile\n" + payload)}}));
    };
    VERIFY_CONTAINS(post(std::string(65, 'x'), club.first), "malformed");
    VERIFY_CONTAINS(post("forged", club.second), "bad_signature");
    post("a\x07\nb ", club.first);
    club.earn(club.first, club.client());
    const Ledger ledger(club.project.folder().path() / "ledger.sqlite");
    QCOMPARE(ledger.profile_of(club.first.public_key()).value_or(Profile{}).name, "a b");
  }

  void a_profile_that_a_restart_lost_is_sent_again_with_the_first_unit() {
    Club club;
    ProjectClient client = club.client();
    client.introduce(club.first, {"early bird"});
    club.project.stop_serving();
    club.project.serve();
    club.earn(club.first, std::move(client));
    QCOMPARE(club.place_of(club.first), "1 early bird [] 960");
  }

  void strangers_take_no_room_in_the_ledger_and_bounded_room_in_memory() {
    const ScratchFolder scratch;
    Ledger ledger(scratch.path() / "ledger");
    Roster roster(ledger);
    for (size_t key = 0; key <= max_waiting_profiles; ++key) roster.introduce({std::to_string(key), {"stranger"}});
    QVERIFY(!ledger.profile_of("1"));
    QVERIFY(!roster.enrol("0"));
    QVERIFY(roster.enrol("1"));
    QCOMPARE(ledger.profile_of("1").value_or(Profile{}).name, "stranger");
  }

  void ranks_hold_among_ten_thousand() {
    const ScratchFolder scratch;
    Ledger ledger(scratch.path() / "ledger");
    Random random(0);
    std::vector<int64_t> tokens;
    Transaction transaction = ledger.transaction();
    for (int key = 0; key < 10'000; ++key) {
      ledger.save_profile(std::to_string(key), {"", std::to_string(key % 300)});
      ledger.credit(std::to_string(key), tokens.emplace_back(1 + random.below(3000)));
    }
    transaction.commit();
    const auto rank_of = [&](int64_t own) {
      return 1 + std::ranges::count_if(tokens, [&](int64_t other) { return other > own; });
    };
    for (int key = 0; key < 10'000; key += 500)
      QCOMPARE(ledger.leaderboard(std::to_string(key)).own.value_or(Place{}).rank, rank_of(tokens[key]));
    const Leaderboard board = ledger.leaderboard("");
    QVERIFY(board.volunteers == 10'000 && board.teams == 300 && board.top_teams.size() == 20);
    QCOMPARE(board.top_volunteers.at(0).rank, 1);
    for (const Place& place : board.top_volunteers) QCOMPARE(place.rank, rank_of(tokens.at(std::stoi(place.name))));
  }
};

QTEST_GUILESS_MAIN(TestPeople)
#include "test_people.moc"
