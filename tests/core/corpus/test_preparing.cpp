// Preparing goes on after an interruption, and tells the owner what it made of the files.
#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/process/this_process.h"
#include "core/corpus/report_text.h"
#include "tests/core/corpus/made_up_corpus.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace lullwork;

namespace {

constexpr auto some_held_out = TokenisedCorpus::Split::some_held_out;

// The names of all its shards, and its report.
std::string shards_or_error(const CorpusSource& source, const Path& work, const CorpusWatch& watch = {}) {
  const Workbench bench;
  const TokenisedCorpus corpus(source, some_held_out, work, watch);
  const ModelShape model{.vocabulary = source.tokenizer.size(), .context = source.context};
  std::string text = describe(corpus.report()) + describe_sample(corpus.report());
  for (const RowRange& range : corpus.write_training({model, 1, 5000}, bench.blobs())) text += range.shard;
  for (const RowRange& range : corpus.write_held_out(model, bench.blobs())) text += range.shard;
  return text;
}

void stop_at(double share, const CorpusSource& source, const Path& work) {
  std::stop_source stop;
  const auto progress = [&](double done) {
    if (done >= share) stop.request_stop();
  };
  QVERIFY_THROWS_EXCEPTION(Stopped, TokenisedCorpus(source, some_held_out, work, {progress, stop.get_token()}));
}

// Changes a stored token. It survives only if its record is not tokenised again.
void mark_stored_text(const Path& work) {
  std::fstream(work / "text", std::ios::binary | std::ios::in | std::ios::out).seekp(200).put('\x02');
}

CorpusSource untidy_source(const Workbench& bench, int texts) {
  std::string lines = chat_line("Why?", "Because.") + chat_line(std::string(300, 'x'), "No.") + "{broken\n";
  lines += numbered_texts(0, texts, 2000) + numbered_texts(0, 3, 2000);
  return {.data = {bench.file("data.jsonl", lines)}, .context = 256};
}

}  // namespace

class TestPreparing : public QObject {
  Q_OBJECT

 private slots:
  void a_stopped_run_goes_on_to_the_same_shards_without_tokenising_again() {
    const Workbench bench;
    CorpusSource source = untidy_source(bench, 500);
    source.data.push_back(bench.file("book.txt", made_up_text(3'500'000)));
    const std::string unbroken = shards_or_error(source, bench.path("unbroken"));
    const Path work = bench.path("work");
    for (const double share : {0.5, 0.1, 0.9}) stop_at(share, source, work);
    std::filesystem::copy(work, bench.path("marked"));
    QCOMPARE(shards_or_error(source, work), unbroken);
    QCOMPARE(shards_or_error(source, work), unbroken);
    mark_stored_text(bench.path("marked"));
    QVERIFY(shards_or_error(source, bench.path("marked")) != unbroken);
  }

  void what_a_crash_leaves_is_enough_to_go_on_from() {
    const Workbench bench;
    // Well over what the cores have in hand at once.
    const CorpusSource source = untidy_source(bench, 2000 + (600 * std::min(usable_cores(), 32)));
    const Path work = bench.path("work");
    const Path crashed = bench.path("crashed");
    const auto copy_in_mid_run = [&](double done) {
      if (done > 0.9 && !std::filesystem::exists(crashed)) std::filesystem::copy(work, crashed);
    };
    const std::string unbroken = shards_or_error(source, work, {copy_in_mid_run});
    for (const char* const name : {"pieces", "text", "conversations"}) {
      std::ofstream(crashed / name, std::ios::app) << "half a write";
    }
    std::filesystem::copy(crashed, bench.path("marked"));
    QCOMPARE(shards_or_error(source, crashed), unbroken);
    mark_stored_text(bench.path("marked"));
    QVERIFY(shards_or_error(source, bench.path("marked")) != unbroken);
  }

  void earlier_work_that_no_longer_fits_is_not_used() {
    const Workbench bench;
    CorpusSource source = untidy_source(bench, 100);
    const Path work = bench.path("work");
    const auto same_as_afresh = [&] {
      return shards_or_error(source, work) == shards_or_error(source, ScratchFolder().path());
    };
    shards_or_error(source, work);
    source.context = 400;
    QVERIFY(same_as_afresh());
    std::string lines = read_file(source.data[0]);
    bench.file("data.jsonl", lines.replace(lines.find("<50>"), 4, "<-->"));
    QVERIFY(same_as_afresh());
    bench.file("data.jsonl", lines.substr(0, lines.find("<80>")));
    QVERIFY(same_as_afresh());
    source.held_out = {bench.file("test.jsonl", numbered_texts(0, 3, 2000))};
    QVERIFY(same_as_afresh());
    std::filesystem::resize_file(work / "text", 1000);
    QVERIFY(same_as_afresh());
    for (const int64_t size : {270, 280}) {
      learn_tokenizer(source.data, size, bench.path("learnt"));
      source.tokenizer = Tokenizer::from_folder(bench.path("learnt"));
      QVERIFY(same_as_afresh());
    }
    write_file(work / "checkpoint", read_file(work / "checkpoint").replace(4, 1, "\2"));
    VERIFY_FAILS(shards_or_error(source, work), "format version 2");
  }

  void other_ways_to_read_the_files_discard_the_checkpoint() {
    const Workbench bench;
    CorpusSource source = untidy_source(bench, 100);
    const Path work = bench.path("work");
    const std::string afresh = shards_or_error(source, work);
    mark_stored_text(work);
    source.reading.set_encoding("UTF-8");
    QCOMPARE(shards_or_error(source, work), afresh);
    mark_stored_text(work);
    source.reading.add_field("label=");
    QCOMPARE(shards_or_error(source, work), afresh);
  }

  void a_tokenizer_is_learnt_from_texts_and_conversations() {
    const Workbench bench;
    std::string lines = numbered_texts(0, 50, 500);
    for (int number = 0; number < 200; ++number) lines += chat_line(std::to_string(number), "A zebra zebra zebra");
    learn_tokenizer({bench.file("data.jsonl", lines)}, 320, bench.path("learnt"));
    const Tokenizer learnt = Tokenizer::from_folder(bench.path("learnt"));
    QVERIFY(learnt.size() <= 320);
    QCOMPARE(learnt.encode(" crowd zebra").size(), 2U);
  }

  void an_estimate_is_exact_for_little_and_close_for_much() {
    const Workbench bench;
    const CorpusSource little = untidy_source(bench, 1000);
    QCOMPARE(describe(estimate_corpus(little)), describe(check_corpus(little)));
    bench.file("much/records.jsonl", numbered_texts(0, 6000, 2000));
    bench.file("much/book.txt", made_up_text(12'000'000));
    for (int number = 0; number < 60; ++number) {
      bench.file(formatted("much/{}.txt", number), numbered_text(number, 100'000 + (1000 * number)));
    }
    const CorpusReport estimate = estimate_corpus({.data = {bench.path("much")}});
    QCOMPARE(estimate.files, 62);
    QVERIFY2(std::abs(estimate.kept - 6061) < 300, describe(estimate).c_str());
    QVERIFY2(std::abs(estimate.tokens - 31'800'000) < 1'600'000, describe(estimate).c_str());
  }

  void check_reports_by_reason_file_and_line() {
    const Workbench bench;
    const Path file = untidy_source(bench, 10).data[0];
    const Json report = run_lullwork({"check", file, "--context", "256", "--json"}).json();
    QCOMPARE(integer_field(report, "kept"), 11);
    QCOMPARE(integer_field(report, "dropped"), 5);
    QCOMPARE(integer_field(run_lullwork({"check", file, "--json"}).json(), "kept"), 12);
    QCOMPARE(integer_field(run_lullwork({"check", file, "--model", "nano", "--json"}).json(), "too_long"), 1);
    const std::string text = run_lullwork({"check", file, "--context", "256"}).out;
    VERIFY_CONTAINS(text, "an exact duplicate: 3\n    " + file.string() + ", lines 14 (the same as line 4), 15, 16\n");
    VERIFY_CONTAINS(text, "the prompt fills the whole context: 1\n    " + file.string() + ", line 2 (");
    QVERIFY(text.find("Why?") < text.rfind("«") && text.rfind("«") < text.find("Because."));
    const Finished nothing =
        run_lullwork({"check", bench.file("long.jsonl", chat_line("Why?", "So.")), "--context", "2"});
    QCOMPARE(nothing.status, 1);
    VERIFY_CONTAINS(nothing.out, "the prompt fills the whole context");
    QCOMPARE(run_lullwork({"check", file, "--chat-template", "chatml"}).status, 2);
  }

  void a_sample_is_short_and_cannot_steer_a_terminal() {
    const Workbench bench;
    const Path chat = bench.file("chat.jsonl", chat_line("\x1B[2J" + made_up_text(90'000), made_up_text(90'000)));
    const std::string sample = describe_sample(check_corpus({.data = {chat}}));
    QVERIFY(sample.size() < 1500 && sample.find('\x1B') == std::string::npos);
    VERIFY_CONTAINS(describe_sample(check_corpus({.data = {bench.file("a.txt", "Été 测试")}})), "É«té 测试»");
  }

  void a_dump_has_one_line_for_each_record() {
    const Workbench bench;
    const std::string book = "\"Zoë\" \\ " + made_up_text(2'500'000);
    const Finished long_text = run_lullwork({"check", bench.file("book.txt", book), "--dump"});
    QVERIFY(long_text.out == text_line(book));
    const std::string lines = chat_line("Why \"so\"?", "Because.") + text_line("A text.");
    QCOMPARE(run_lullwork({"check", bench.file("data.jsonl", lines + lines), "--dump"}).out, lines);
  }
};

QTEST_GUILESS_MAIN(TestPreparing)
#include "test_preparing.moc"
