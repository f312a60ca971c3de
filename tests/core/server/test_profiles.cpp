// These tests send volunteers' profiles to a real server, and read its leaderboard.
#include <nlohmann/json.hpp>

#include "core/base/json.h"
#include "core/crypto/certificate.h"
#include "core/volunteer/projects/project_client.h"
#include "tests/support/checks.h"
#include "tests/support/network/raw_posts.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

std::string shown(const LeaderboardEntry& entry) {
  return formatted("{} {} [{}] {}", entry.rank, entry.name, entry.team, entry.tokens);
}

std::string shown(const std::vector<LeaderboardEntry>& entries) {
  std::vector<std::string> lines;
  lines.reserve(entries.size());
  for (const LeaderboardEntry& entry : entries) lines.push_back(shown(entry));
  return joined(lines, ", ");
}

struct ServedProject {
  ServedProject() { project.serve(); }

  ProjectClient client() const { return {project.invite(), curl_transport}; }
  // Earns a whole round's tokens. The result comes late, so that the round stays open.
  void earn(const SigningKey& volunteer, ProjectClient sender) const {
    const Unit unit = sender.lease(volunteer, {"cpu", 1000}).unit.value_or(Unit{});
    sender.release(volunteer, {"cpu"});
    const Result result{unit.id, {{"delta", cache.add(flat_delta(unit.job, 0.01F))}}, {{"loss", 1}}};
    sender.deliver(volunteer, sign(volunteer, project.invite().project_key, result), cache, {});
  }
  std::string post_profile(const std::string& envelope) const {
    return post_with_nonce(project.invite(), "/v1/profile", first, envelope).body;
  }
  std::string entry_of(const SigningKey& volunteer) const {
    return shown(client().leaderboard(volunteer.public_key()).own.value_or(LeaderboardEntry{}));
  }

  TestProject project{2};
  BlobFolder cache{project.scratch() / "cache"};
  SigningKey first = SigningKey::generate();
  SigningKey second = SigningKey::generate();
};

}  // namespace

class TestProfiles : public QObject {
  Q_OBJECT

 private slots:
  void the_leaderboard_ranks_volunteers_and_teams() {
    const ServedProject served;
    const SigningKey nameless = SigningKey::generate();
    served.client().send_profile(served.first, {" 狐 ", "Night owls"});
    served.client().send_profile(served.second, {"heron", "NIGHT OWLS"});
    QVERIFY(!served.client().leaderboard(served.first.public_key()).own);
    for (const SigningKey* volunteer :
         {&served.first, &served.first, &served.first, &served.second, &served.second, &nameless})
      served.earn(*volunteer, served.client());
    Leaderboard board = served.client().leaderboard(served.second.public_key());
    QCOMPARE(shown(board.top_volunteers), "1 狐 [Night owls] 2880, 2 heron [NIGHT OWLS] 1920, 3 " +
                                              nameless.public_key().hex().substr(0, 8) + " [] 960");
    QCOMPARE(shown(board.top_teams), "1 Night owls [] 4800");
    QCOMPARE(shown(board.own_team.value_or(LeaderboardEntry{})), "1 Night owls [] 4800");

    served.client().send_profile(served.second, {"heron", "Larks"});
    served.client().send_profile(nameless, {"", "Larks"});
    board = served.client().leaderboard(PublicKey());
    QCOMPARE(shown(board.top_teams), "1 Larks [] 2880, 1 Night owls [] 2880");
    served.client().send_profile(served.first, {});
    board = served.client().leaderboard(served.first.public_key());
    QVERIFY(board.volunteers == 3 && board.teams == 1 && board.own && !board.own_team);
  }

  void a_replayed_profile_changes_nothing() {
    const ServedProject served;
    const PublicKey& key = served.project.invite().project_key;
    for (const char* name : {"one", "two"}) served.client().send_profile(served.first, {name});
    served.post_profile(sign(served.first, key, Profile{"one", "", 1}));
    served.earn(served.first, served.client());
    QCOMPARE(served.entry_of(served.first), "1 two [] 960");
    served.client().send_profile(served.first, {"three"});
    QVERIFY(!decode_profile_answer(served.post_profile(sign(served.first, key, Profile{"two", "", 2}))).current);
    QCOMPARE(served.entry_of(served.first), "1 three [] 960");
  }

  void the_server_cleans_names_itself_and_refuses_long_or_forged_ones() {
    const ServedProject served;
    const auto post = [&](const std::string& name, const SigningKey& signer) {
      const std::string payload = to_text({{"version", 1},
                                           {"project", served.project.invite().project_key},
                                           {"name", name},
                                           {"team", ""},
                                           {"revision", 1}});
      return served.post_profile(to_text({{"payload", payload},
                                          {"key", served.first.public_key()},
                                          {"signature", signer.sign("lullwork/profile\n" + payload)}}));
    };
    VERIFY_CONTAINS(post(std::string(65, 'x'), served.first), "malformed");
    VERIFY_CONTAINS(post("forged", served.second), "bad_signature");
    post("a\x07\nb ", served.first);
    served.earn(served.first, served.client());
    const Ledger ledger(served.project.folder().path() / "ledger.sqlite");
    QCOMPARE(ledger.volunteers().profile_of(served.first.public_key()).value_or(Profile{}).name, "a b");
  }

  void a_profile_that_a_restart_lost_is_sent_again_with_the_first_unit() {
    ServedProject served;
    ProjectClient client = served.client();
    client.send_profile(served.first, {"early bird"});
    served.project.stop_serving();
    served.project.serve();
    served.earn(served.first, std::move(client));
    QCOMPARE(served.entry_of(served.first), "1 early bird [] 960");
  }
};

QTEST_GUILESS_MAIN(TestProfiles)
#include "test_profiles.moc"
