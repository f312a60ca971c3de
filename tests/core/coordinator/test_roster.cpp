// These tests check how volunteers' names are cleaned, stored and ranked, without a server.
#include <algorithm>

#include "core/base/random.h"
#include "core/coordinator/admin/roster.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

PublicKey numbered_key(int64_t number) { return PublicKey(std::to_string(number)); }

}  // namespace

class TestRoster : public QObject {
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

  void strangers_take_no_room_in_the_ledger_and_bounded_room_in_memory() {
    const ScratchFolder scratch;
    Ledger ledger(scratch.path() / "ledger");
    Roster roster(ledger);
    for (int64_t key = 0; key <= int64_t{max_waiting_profiles}; ++key)
      roster.introduce({numbered_key(key), {"stranger"}});
    QVERIFY(!ledger.volunteers().profile_of(numbered_key(1)));
    QVERIFY(!roster.enrol(numbered_key(0)));
    QVERIFY(roster.enrol(numbered_key(1)));
    QCOMPARE(ledger.volunteers().profile_of(numbered_key(1)).value_or(Profile{}).name, "stranger");
  }

  void ranks_hold_among_ten_thousand() {
    const ScratchFolder scratch;
    Ledger ledger(scratch.path() / "ledger");
    Random random(0);
    std::vector<int64_t> tokens;
    Transaction transaction = ledger.transaction();
    for (int key = 0; key < 10'000; ++key) {
      ledger.volunteers().save_profile(numbered_key(key), {"", std::to_string(key % 300)});
      ledger.volunteers().add_credit(numbered_key(key), tokens.emplace_back(1 + random.below(3000)));
    }
    transaction.commit();
    const auto rank_of = [&](int64_t own) {
      return 1 + std::ranges::count_if(tokens, [&](int64_t other) { return other > own; });
    };
    for (int key = 0; key < 10'000; key += 500)
      QCOMPARE(ledger.volunteers().leaderboard(numbered_key(key)).own.value_or(LeaderboardEntry{}).rank,
               rank_of(tokens[key]));
    const Leaderboard board = ledger.volunteers().leaderboard(PublicKey());
    QVERIFY(board.volunteers == 10'000 && board.teams == 300 && board.top_teams.size() == 20);
    QCOMPARE(board.top_volunteers.at(0).rank, 1);
    for (const LeaderboardEntry& entry : board.top_volunteers)
      QCOMPARE(entry.rank, rank_of(tokens.at(std::stoi(entry.name))));
  }
};

QTEST_GUILESS_MAIN(TestRoster)
#include "test_roster.moc"
