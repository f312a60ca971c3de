// Tests reading records from gzip, zstd and Parquet.
// Qt Test is in the precompiled header, and its macro would replace the name of a parameter in Arrow.
#undef signals

#include <arrow/io/file.h>
#include <arrow/json/from_string.h>
#include <arrow/memory_pool.h>
#include <arrow/table.h>
#include <parquet/arrow/writer.h>
#include <parquet/exception.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>

#include "tests/core/corpus/made_up_corpus.h"
#include "tests/core/corpus/reading.h"
#include "tests/support/checks.h"

using namespace lullwork;
using namespace std::string_literals;

namespace {

std::string gzipped(std::string_view text) {
  const ScratchFolder scratch;
  gzFile file = gzopen((scratch.path() / "a").c_str(), "wb1");
  gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
  gzclose(file);
  return read_file(scratch.path() / "a");
}

std::string zstd_compressed(std::string_view text) {
  std::string bytes(ZSTD_compressBound(text.size()), '\0');
  bytes.resize(ZSTD_compress(bytes.data(), bytes.size(), text.data(), text.size(), 1));
  return bytes;
}

// Returns a frame with one uncompressed block, which asks for a window of 2 to the power of `window_log` bytes.
std::string zstd_with_window(int window_log) {
  return "\x28\xB5\x2F\xFD\0"s + static_cast<char>((window_log - 10) << 3) + "\x21\0\0text"s;
}

struct Column {
  std::string name;
  std::shared_ptr<arrow::DataType> type;
  std::string json;
};

// Writes the columns as a Parquet file, by default in one row group.
std::string parquet_of(const std::vector<Column>& columns, int64_t rows_per_group = 1'000'000) {
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  for (const Column& column : columns) {
    fields.push_back(arrow::field(column.name, column.type));
    arrays.push_back(arrow::json::ArrayFromJSONString(column.type, column.json).ValueOrDie());
  }
  const ScratchFolder scratch;
  const auto file = arrow::io::FileOutputStream::Open(scratch.path() / "a").ValueOrDie();
  PARQUET_THROW_NOT_OK(parquet::arrow::WriteTable(
      *arrow::Table::Make(arrow::schema(fields), arrays), arrow::default_memory_pool(), file, rows_per_group,
      parquet::WriterProperties::Builder().compression(parquet::Compression::SNAPPY)->build(),
      parquet::ArrowWriterProperties::Builder().store_schema()->build()));
  PARQUET_THROW_NOT_OK(file->Close());
  return read_file(scratch.path() / "a");
}

}  // namespace

class TestCompressedRecords : public QObject {
  Q_OBJECT

 private slots:
  void every_text_format_can_be_compressed_in_several_parts() {
    for (const std::string text :
         {"Zoë\nplain", "{\"text\": \"a\"}\n{\"text\": \"b\"}", R"(["one", "two"])", "prompt;completion\nQ;A"}) {
      for (const auto compress : {gzipped, zstd_compressed}) {
        QCOMPARE(read_as(compress(text)), read_as(text));
        QCOMPARE(read_as(compress(text.substr(0, 3)) + compress("") + compress(text.substr(3)) + "\0\0"s),
                 read_as(text));
        QCOMPARE(read_as(gzipped(compress(text))), read_as(text));
      }
    }
    QCOMPARE(read_as("\x50\x2A\x4D\x18\1\0\0\0x"s + zstd_compressed("after a skippable frame")),
             "after a skippable frame");
    QCOMPARE(read_as(gzipped("Review\nGood.\n"), "a.CSV.gz"), "Good.");
    VERIFY_FAILS(read_as(gzipped("%PDF-1.7")), "It is a PDF");
  }

  void a_long_compressed_file_reads_whole_or_names_its_damage() {
    const std::string text = random_letters(1'000'000, 1);
    for (const auto compress : {gzipped, zstd_compressed}) {
      const std::string file = compress(text);
      const ReadResult result = records_in_bytes(file);
      QVERIFY(result.summary() == text);
      QVERIFY(std::ranges::is_sorted(result.progress));
      QCOMPARE(result.progress.back(), std::ssize(file));
      for (const size_t size : {size_t{5}, file.size() / 2, file.size() - 1}) {
        VERIFY_FAILS(read_as(file.substr(0, size), "a", false), "It is cut off before its end");
      }
      VERIFY_FAILS(read_as(file + "trailing rubbish"), "It is damaged");
    }
  }

  void a_long_zstd_window_is_read_up_to_the_limit() {
    QCOMPARE(read_as(zstd_with_window(31)), "text");
    VERIFY_FAILS(read_as(zstd_with_window(32)), "as zstd. Its window is larger than the limit of 2 GiB");
  }

  void parquet_has_the_same_shapes() {
    const Column side = {"meta", arrow::list(arrow::float64()), "[[1], null, []]"};
    for (const auto& type : {arrow::utf8(), arrow::large_utf8(), arrow::binary(), arrow::utf8_view(),
                             arrow::dictionary(arrow::int32(), arrow::utf8())}) {
      QCOMPARE(read_as(parquet_of({side, {" Text", type, R"(["a\r\nb", null, "c"])"}}, 2)),
               "a\nb | c | 2: empty record");
    }
    const ReadResult with_notes = records_in_bytes(parquet_of(
        {{"text", arrow::utf8(), R"(["a"])"}, {"id", arrow::int32(), "[1]"}, {"note", arrow::utf8(), R"(["b"])"}}));
    QCOMPARE(with_notes.notes.size(), 1U);
    QCOMPARE(with_notes.notes[0].name, "note");
    QCOMPARE(read_as(parquet_of({{"review", arrow::utf8(), R"(["lone"])"}})), "lone");
    QCOMPARE(read_as(parquet_of({{"answer", arrow::int64(), "[42]"},
                                 {"input", arrow::null(), "[null]"},
                                 {"question", arrow::utf8(), R"(["Q"])"}})),
             "user: Q / assistant: 42");
    QCOMPARE(read_as(parquet_of({{"text", arrow::utf8(), "[]"}})), "0: empty file");

    const auto turn = arrow::struct_({arrow::field("value", arrow::utf8()), arrow::field("from", arrow::utf8())});
    const std::string turns = R"([[["Q", "human"], ["A", "gpt"]], [["Q", "tool"]], [["q", "user"], ["a", "gpt"]]])";
    for (const auto& type : {arrow::list(turn), arrow::large_list(turn)}) {
      QCOMPARE(read_as(parquet_of({side, {"conversations", type, turns}, {"id", arrow::int32(), "[1, 2, 3]"}})),
               "user: Q / assistant: A | user: q / assistant: a | 2: no answer");
    }
  }

  void bad_parquet_names_its_cause() {
    const std::string file = parquet_of({{"text", arrow::utf8(), R"(["a"])"}});
    VERIFY_FAILS(read_as(file.substr(0, file.size() - 9)), "data as Parquet. It is cut off or damaged");
    VERIFY_FAILS(read_as(std::string(file).replace(5, 20, 20, '\x7F')), "It is cut off or damaged");
    VERIFY_FAILS(read_as(gzipped(file)), "It is a packed Parquet file. Unpack it first.");
    const std::string huge = formatted(R"(["{}", "a"])", std::string(17 << 20, 'x'));
    QCOMPARE(read_as(parquet_of({{"text", arrow::utf8(), huge}})), "a | 1: record too large");
  }

  void a_huge_row_group_is_read_in_small_batches() {
    const std::string letters = random_letters(60'000, 2);
    std::string rows = "[\"first\"";
    for (size_t row = 1; row < 50'000; ++row)
      rows += formatted(",\"{}\"", random_letters(8, row) + letters.substr(row, 992));
    const ScratchFolder scratch;
    write_file(scratch.path() / "a", parquet_of({{"text", arrow::utf8(), rows + "]"}}));

    int64_t most_bytes = 0;
    int64_t last_row = 0;
    read_records({scratch.path() / "a"}, {.keep = [&](const Record& record) {
                   last_row = record.line;
                   most_bytes = std::max(most_bytes, arrow::default_memory_pool()->bytes_allocated());
                 }});
    QCOMPARE(last_row, 50'000);
    QVERIFY2(most_bytes > 0 && most_bytes < 8'000'000, std::to_string(most_bytes).c_str());
  }

  void the_public_parquet_files_agree_with_their_table() {
    REQUIRE_SHARED_DATA(shared_data("parquet"));
    VERIFY_FAILS(records_in_file(shared_data("parquet/alltypes_plain.snappy.parquet")), R"(columns "id", "bool_col")");
    QCOMPARE(records_in_file(shared_data("parquet/delta_byte_array.parquet"), false).summary(), "0: no known columns");

    // Names of the same length leave the file's offsets as they are.
    const auto renamed = [](const std::string& name) {
      QByteArray bytes = QByteArray::fromStdString(read_file(shared_data("parquet/" + name)));
      return bytes.replace("c_first_name", "question    ").replace("c_email_address", "answer         ").toStdString();
    };
    const ReadResult parquet = records_in_bytes(renamed("delta_byte_array.parquet"));
    const ReadResult table = records_in_bytes(renamed("delta_byte_array_expect.csv"));
    QCOMPARE(parquet.kept.size() + parquet.dropped.size(), 1000U);
    QVERIFY(parquet.summary().starts_with("user: Mark / assistant: Mark.Bailey@"));
    QVERIFY(std::ranges::equal(parquet.kept, table.kept, {}, &Record::messages, &Record::messages));
  }
};

QTEST_GUILESS_MAIN(TestCompressedRecords)
#include "test_compressed_records.moc"
