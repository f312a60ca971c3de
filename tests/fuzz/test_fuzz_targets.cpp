// These tests run every fuzz target on its seeds, and on the inputs that once broke it.
#include <QRegularExpression>
#include <algorithm>
#include <set>

#include "core/tokenizer/split_pattern.h"
#include "tests/fuzz/json_mutator.h"
#include "tests/fuzz/target.h"
#include "tests/support/checks.h"

using namespace lullwork;
using namespace lullwork::fuzz;
namespace fs = std::filesystem;

namespace {

std::string refusal_of_finding(const Target& target, const char* name) {
  return refusal_of(target, read_file(Path("tests/fuzz/findings") / target.name / name));
}

}  // namespace

class TestFuzzTargets : public QObject {
  Q_OBJECT

 private slots:
  void every_seed_is_accepted() {
    for (const Target& target : all_targets()) {
      const Inputs seeds = target.seeds();
      QVERIFY(!seeds.empty());
      for (const std::string& seed : seeds) {
        const std::string refusal = refusal_of(target, seed);
        QVERIFY2(refusal.empty(), formatted("{}: {} {}", target.name, refusal, printable(seed.substr(0, 60))).c_str());
      }
    }
  }

  void what_was_found_stays_fixed() {
    int count = 0;
    for (const Path& file : fs::recursive_directory_iterator("tests/fuzz/findings")) {
      if (fs::is_directory(file)) continue;
      const auto target = std::ranges::find(all_targets(), file.parent_path().filename().string(), &Target::name);
      QVERIFY2(target != all_targets().end(), file.c_str());
      const std::string finding = error_of([&] { refusal_of(*target, read_file(file)); });
      QVERIFY2(finding == "(no error)", formatted("{}: {}", file.string(), finding).c_str());
      ++count;
    }
    QCOMPARE_GT(count, 0);
  }

  // Only ./run fuzz measures time and memory, so here the reason shows that the limit holds.
  void findings_are_refused_for_their_cause() {
    const Target tokenizer = tokenizer_target();
    VERIFY_CONTAINS(refusal_of_finding(tokenizer, "pattern_that_backtracks_without_end"), "Split pattern gave up");
    VERIFY_CONTAINS(refusal_of_finding(tokenizer, "id_far_beyond_the_vocabulary"), "id 1048576 but only 2 tokens");
    VERIFY_CONTAINS(refusal_of_finding(tokenizer, "empty_token_with_another_tokens_id"), "tokens have the id 1");
    VERIFY_CONTAINS(refusal_of_finding(protocol_target(), "escape_in_a_field_name"), "\"\uFFFD[2J\" must be");
    VERIFY_CONTAINS(refusal_of_finding(safetensors_target(), "zero_byte_in_a_name"), "Its type is U8");
  }

  void a_pattern_that_would_match_in_the_end_is_given_up_too() {
    // It has 2^24 ways to fail on the letters, which PCRE2 would try unless it is limited.
    VERIFY_FAILS(SplitPattern(R"((?:a+b?)+c|\d)").find(std::string(25, 'a') + "1", 0), "gave up");
  }

  void an_honest_pattern_may_backtrack_through_a_long_run() {
    const SplitPattern spaces(R"(\s*[\r\n]+|\s+(?!\S)|\s+)");
    QCOMPARE(spaces.find(std::string(1'000'000, ' ') + "x", 0).size(), 999'999U);
  }

  void only_a_clean_error_is_a_refusal() {
    const auto outcome = [](void (*check)(std::string_view)) { return refusal_of({"", check, nullptr}, ""); };
    QCOMPARE(outcome([](std::string_view) { fail("No."); }), "No.");
    VERIFY_FAILS(outcome([](std::string_view) { fail("\x1b[2J"); }), "steer a terminal");
    VERIFY_FAILS(outcome([](std::string_view) { throw std::out_of_range("Beyond."); }), "Beyond.");
    VERIFY_FAILS(outcome([](std::string_view) { require_success("It works.", [] { fail("No."); }); }), "It works. No.");
  }

  void changed_json_stays_on_its_line() {
    const std::string input = "name {\"a\":[1,true],\"b\":{\"c\":\"text\"}}\nrest";
    Random random(1);
    std::set<std::string> made;
    for (int turn = 0; turn < 200; ++turn) {
      const std::string changed =
          with_changed_json(input, random, [](const std::string& bytes) { return bytes + "\n\xff"; }).value_or("");
      QVERIFY(changed.starts_with("name {") && changed.ends_with("}\nrest") && std::ranges::count(changed, '\n') == 1);
      made.insert(changed);
    }
    QCOMPARE_GT(made.size(), 50U);
  }

  void every_reader_of_a_message_is_in_the_table() {
    const std::string table = read_file("tests/fuzz/message_kinds.cpp");
    const QRegularExpression reader(R"(\b((open|decode|parse)_\w+)\(std::string_view)");
    int count = 0;
    for (const char* room : {"core/protocol", "core/jobs"}) {
      for (const Path& file : fs::recursive_directory_iterator(room)) {
        // Every signed message passes through the readers of payloads.h.
        if (file.extension() != ".h" || file.filename() == "payloads.h") continue;
        for (const QRegularExpressionMatch& match : reader.globalMatch(QString::fromStdString(read_file(file)))) {
          const std::string name = match.captured(1).toStdString();
          QVERIFY2(table.find(name) != std::string::npos, ("Add a row to message_kinds.cpp for " + name).c_str());
          ++count;
        }
      }
    }
    QCOMPARE_GT(count, 20);
  }
};

QTEST_GUILESS_MAIN(TestFuzzTargets)
#include "test_fuzz_targets.moc"
