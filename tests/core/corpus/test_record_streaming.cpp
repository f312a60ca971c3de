// Tests that large files are streamed within the limits, and that reading can be stopped.
#include <algorithm>

#include "core/base/error.h"
#include "tests/core/corpus/reading.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

constexpr size_t record_limit = size_t{16} << 20;

}  // namespace

class TestRecordStreaming : public QObject {
  Q_OBJECT

 private slots:
  void long_text_comes_in_chunks();
  void large_files_are_streamed();
  void limits_are_enforced();
  void stops_and_errors_of_the_sink_pass_through();
};

void TestRecordStreaming::long_text_comes_in_chunks() {
  const std::vector<std::pair<std::string, std::string>> units_and_starts = {
      {"Some words.\nand more\nhere \n\n", "\nhere"},
      {"No  letter ends a line.\n", " "},
      {"测试。\n", "\n测"},
      {"测", "测"}};
  for (const auto& [unit, start] : units_and_starts) {
    const std::string text = repeated(unit, 2'500'000 / unit.size());
    const ReadResult result = records_in_bytes(text);
    QVERIFY(rejoined(result) == text);
    QCOMPARE(result.kept.size(), 3U);
    QVERIFY(result.kept[0].continues && result.kept[1].continues && !result.kept[2].continues);
    QVERIFY(result.kept[1].text.starts_with(start) && result.kept[2].text.starts_with(start));
    QCOMPARE(result.kept[1].line, 1 + std::ranges::count(result.kept[0].text, '\n'));
  }
}

void TestRecordStreaming::large_files_are_streamed() {
  const std::string text(990, 'x');
  constexpr size_t count = 20'000;
  const std::string array = "[" + repeated("{\"text\": \"" + text + "\"},", count) + "]";
  for (const std::string& file :
       {array, "{\"data\": " + array + "}", "id,text\n" + repeated("1,\"" + text + "\"\n", count)}) {
    const ReadResult result = records_in_bytes(file);
    QCOMPARE(std::ranges::count(result.kept, text, &Record::text), count);
    QVERIFY(result.dropped.empty());
    QVERIFY(result.progress.size() > 10 && std::ranges::is_sorted(result.progress));
    QCOMPARE(result.progress.back(), std::ssize(file));
  }
}

void TestRecordStreaming::limits_are_enforced() {
  const std::string good = raw_text_line("a");
  const std::string huge(record_limit + 1'000'000, 'x');
  QCOMPARE(records_in_bytes(raw_text_line(huge.substr(0, record_limit - 20))).kept.size(), 1U);
  QCOMPARE(read_as(raw_text_line(huge) + good), "a | 1: record too large");
  QCOMPARE(read_as("id,text\n1,a\n2," + huge + "\n3,b\n"), "a | b | 3: record too large");
  VERIFY_FAILS(read_as("[" + raw_text_line(huge) + "]"), "larger than the limit of 16 MiB");
  VERIFY_FAILS(read_as("id,text\n1,a\n2,\"" + huge), "line 3 is larger than the limit of 16 MiB");
  QCOMPARE(read_as(good + "{\"messages\": [" + repeated("1,", 200'000) + "1]}"), "a | 2: record too large");

  const auto nested = [](size_t depth) {
    return formatted("{{\"text\": \"b\", \"x\": {}{}}}\n", std::string(depth - 1, '['), std::string(depth - 1, ']'));
  };
  QCOMPARE(read_as(nested(100) + nested(101) + nested(100'000)), "b | 2: nested too deeply | 3: nested too deeply");
  VERIFY_FAILS(read_as(std::string(100'000, '[')), "deeper than the limit of 100 levels");
  QCOMPARE(read_as("text,messages\na,\nb," + std::string(9999, '[') + std::string(9999, ']')),
           "a | 3: nested too deeply");
}

void TestRecordStreaming::stops_and_errors_of_the_sink_pass_through() {
  const ScratchFolder scratch;
  const SourceFile file = {scratch.path() / "data"};
  write_file(file.path, repeated(raw_text_line(std::string(1000, 'x')), 5000));
  const std::stop_source stop;
  int kept = 0;
  const auto keep_and_stop = [&](const Record&) {
    ++kept;
    stop.request_stop();
  };
  QVERIFY_THROWS_EXCEPTION(Stopped, read_records(file, {.keep = keep_and_stop}, stop.get_token()));
  QVERIFY(kept > 0 && kept < 2000);
  QCOMPARE(error_of([&] { read_records(file, {.keep = [](const Record&) { fail("Disk full."); }}); }), "Disk full.");
}

QTEST_GUILESS_MAIN(TestRecordStreaming)
#include "test_record_streaming.moc"
