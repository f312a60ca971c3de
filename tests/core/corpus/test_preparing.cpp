// Tests that preparing a corpus resumes after an interruption, and tests its estimates, samples and learnt tokenizers.
#include <algorithm>
#include <fstream>

#include "core/base/error.h"
#include "core/base/process/this_process.h"
#include "core/corpus/check_corpus.h"
#include "core/corpus/learn_tokenizer.h"
#include "core/corpus/report_text.h"
#include "tests/core/corpus/made_up_corpus.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

constexpr auto some_held_out = TokenizedCorpus::Split::some_held_out;

// Returns the corpus's report followed by the hashes of all its shards.
std::string shards_and_report(const CorpusSource& source, const Path& work, const ProgressObserver& watch = {}) {
  const CorpusFixture fixture;
  const TokenizedCorpus corpus(source, some_held_out, work, watch);
  const ModelShape model{.vocabulary = source.tokenizer.size(), .context = source.context};
  std::string text = describe(corpus.report()) + describe_sample(corpus.report());
  for (const RowRange& range : corpus.write_training({model, 1, 5000}, fixture.blobs())) text += range.shard.hex();
  for (const RowRange& range : corpus.write_held_out(model, fixture.blobs())) text += range.shard.hex();
  return text;
}

void stop_at(double share, const CorpusSource& source, const Path& work) {
  std::stop_source stop;
  const auto progress = [&](double done) {
    if (done >= share) stop.request_stop();
  };
  QVERIFY_THROWS_EXCEPTION(Stopped, TokenizedCorpus(source, some_held_out, work, {progress, stop.get_token()}));
}

// Changes a stored token. The change survives only if its record is not tokenized again.
void mark_stored_text(const Path& work) {
  std::fstream(work / "text", std::ios::binary | std::ios::in | std::ios::out).seekp(200).put('\x02');
}

}  // namespace

class TestPreparing : public QObject {
  Q_OBJECT

 private slots:
  void a_stopped_run_goes_on_to_the_same_shards_without_tokenizing_again() {
    const CorpusFixture fixture;
    CorpusSource source = untidy_source(fixture, 500);
    source.data.push_back(fixture.file("book.txt", made_up_text(3'500'000)));
    const std::string unbroken = shards_and_report(source, fixture.path("unbroken"));
    const Path work = fixture.path("work");
    for (const double share : {0.5, 0.1, 0.9}) stop_at(share, source, work);
    std::filesystem::copy(work, fixture.path("marked"));
    QCOMPARE(shards_and_report(source, work), unbroken);
    QCOMPARE(shards_and_report(source, work), unbroken);
    mark_stored_text(fixture.path("marked"));
    QVERIFY(shards_and_report(source, fixture.path("marked")) != unbroken);
  }

  void what_a_crash_leaves_is_enough_to_go_on_from() {
    const CorpusFixture fixture;
    // The corpus must be far larger than the batches that the threads hold at once.
    const CorpusSource source = untidy_source(fixture, 2000 + (600 * std::min(usable_cores(), 32)));
    const Path work = fixture.path("work");
    const Path crashed = fixture.path("crashed");
    const auto copy_in_mid_run = [&](double done) {
      if (done > 0.9 && !std::filesystem::exists(crashed)) std::filesystem::copy(work, crashed);
    };
    const std::string unbroken = shards_and_report(source, work, {copy_in_mid_run});
    for (const char* const name : {"pieces", "text", "conversations"}) {
      std::ofstream(crashed / name, std::ios::app) << "half a write";
    }
    std::filesystem::copy(crashed, fixture.path("marked"));
    QCOMPARE(shards_and_report(source, crashed), unbroken);
    mark_stored_text(fixture.path("marked"));
    QVERIFY(shards_and_report(source, fixture.path("marked")) != unbroken);
  }

  void earlier_work_that_no_longer_fits_is_not_used() {
    const CorpusFixture fixture;
    CorpusSource source = untidy_source(fixture, 100);
    const Path work = fixture.path("work");
    const auto same_as_from_scratch = [&] {
      return shards_and_report(source, work) == shards_and_report(source, ScratchFolder().path());
    };
    shards_and_report(source, work);
    source.context = 400;
    QVERIFY(same_as_from_scratch());
    std::string lines = read_file(source.data[0]);
    fixture.file("data.jsonl", lines.replace(lines.find("<50>"), 4, "<-->"));
    QVERIFY(same_as_from_scratch());
    fixture.file("data.jsonl", lines.substr(0, lines.find("<80>")));
    QVERIFY(same_as_from_scratch());
    source.held_out = {fixture.file("test.jsonl", numbered_texts(0, 3, 2000))};
    QVERIFY(same_as_from_scratch());
    std::filesystem::resize_file(work / "text", 1000);
    QVERIFY(same_as_from_scratch());
    for (const int64_t size : {270, 280}) {
      learn_tokenizer(source.data, size, fixture.path("learnt"));
      source.tokenizer = Tokenizer::from_folder(fixture.path("learnt"));
      QVERIFY(same_as_from_scratch());
    }
    write_file(work / "checkpoint", read_file(work / "checkpoint").replace(4, 1, "\2"));
    VERIFY_FAILS(shards_and_report(source, work), "format version 2");
  }

  void other_ways_to_read_the_files_discard_the_checkpoint() {
    const CorpusFixture fixture;
    CorpusSource source = untidy_source(fixture, 100);
    const Path work = fixture.path("work");
    const std::string from_scratch = shards_and_report(source, work);
    mark_stored_text(work);
    source.read_options.set_encoding("UTF-8");
    QCOMPARE(shards_and_report(source, work), from_scratch);
    mark_stored_text(work);
    source.read_options.add_field("label=");
    QCOMPARE(shards_and_report(source, work), from_scratch);
  }

  void a_tokenizer_is_learnt_from_texts_and_conversations() {
    const CorpusFixture fixture;
    std::string lines = numbered_texts(0, 50, 500);
    for (int number = 0; number < 200; ++number) lines += chat_line(std::to_string(number), "A zebra zebra zebra");
    learn_tokenizer({fixture.file("data.jsonl", lines)}, 320, fixture.path("learnt"));
    const Tokenizer learnt = Tokenizer::from_folder(fixture.path("learnt"));
    QVERIFY(learnt.size() <= 320);
    QCOMPARE(learnt.encode(" crowd zebra").size(), 2U);
  }

  void an_estimate_is_exact_for_little_and_close_for_much() {
    const CorpusFixture fixture;
    const CorpusSource little = untidy_source(fixture, 1000);
    QCOMPARE(describe(estimate_corpus(little)), describe(check_corpus(little)));
    fixture.file("much/records.jsonl", numbered_texts(0, 6000, 2000));
    fixture.file("much/book.txt", made_up_text(12'000'000));
    for (int number = 0; number < 60; ++number) {
      fixture.file(formatted("much/{}.txt", number), numbered_text(number, 100'000 + (1000 * number)));
    }
    const CorpusReport estimate = estimate_corpus({.data = {fixture.path("much")}});
    QCOMPARE(estimate.files, 62);
    QVERIFY2(std::abs(estimate.kept - 6061) < 300, describe(estimate).c_str());
    QVERIFY2(std::abs(estimate.tokens - 31'800'000) < 1'600'000, describe(estimate).c_str());
  }

  void a_sample_is_short_and_cannot_steer_a_terminal() {
    const CorpusFixture fixture;
    const Path chat = fixture.file("chat.jsonl", chat_line("\x1B[2J" + made_up_text(90'000), made_up_text(90'000)));
    const std::string sample = describe_sample(check_corpus({.data = {chat}}));
    QVERIFY(sample.size() < 1500 && sample.find('\x1B') == std::string::npos);
    VERIFY_CONTAINS(describe_sample(check_corpus({.data = {fixture.file("a.txt", "Été 测试")}})), "É«té 测试»");
  }
};

QTEST_GUILESS_MAIN(TestPreparing)
#include "test_preparing.moc"
