#include "core/corpus/records.h"

#include "core/corpus/data_set_layout.h"
#include "core/corpus/formats/file_signatures.h"
#include "core/corpus/formats/json_reader.h"
#include "core/corpus/formats/parquet_reader.h"
#include "core/corpus/formats/tables/table_reader.h"
#include "core/corpus/formats/text_reader.h"

namespace lullwork {
namespace {

using namespace formats;

// A file's format is detected from this many bytes at its start.
constexpr size_t detection_bytes = size_t{1} << 20;

// A document in one of these formats may contain a table, but is read as text.
bool is_named_as_document(std::string_view extension) {
  return is_among(extension, {".md", ".markdown", ".rst", ".adoc", ".org", ".tex", ".html", ".htm"});
}

bool is_web_page(std::string_view start) {
  const std::string opening = lower_case(trimmed(start).substr(0, 20));
  return opening.starts_with("<!doctype html") || opening.starts_with("<html");
}

// The content decides the format. The extension only breaks a tie, and stops damaged records from being read as prose.
void read_text(TextStream& text, const std::string& extension, RecordCollector& records) {
  const bool named_as_json = extension == ".json" || extension == ".jsonl" || extension == ".ndjson";
  const bool named_as_table = extension == ".csv" || extension == ".tsv";
  const bool named_as_parquet = extension == ".parquet";
  std::string_view start = text.peek(detection_bytes);
  if (looks_like_json(start)) return read_json(text, records);
  if ((named_as_json || named_as_table || named_as_parquet) && is_web_page(start)) {
    throw UnusableFile("a web page", "It is a web page that was saved in place of the data. Download the raw file.");
  }
  if (!text.sees_end()) start = start.substr(0, start.rfind('\n') + 1);
  if (is_named_as_document(extension)) return read_plain_text(text, records);
  if (const std::optional<TableHeader> header = find_table_header(start, named_as_table, records.names())) {
    return read_table(text, *header, records);
  }
  if (named_as_json) return read_json(text, records);
  if ((named_as_table || named_as_parquet) && !trimmed(text.peek()).empty()) {
    throw UnusableFile("not a table", formatted("It is named as a table, but has no header that names its columns: it "
                                                "begins with {}. Fix it, or rename it to .txt if it is plain text.",
                                                excerpt(trimmed(text.peek()))));
  }
  read_plain_text(text, records);
}

void read_any(const SourceFile& source, const RecordSink& sink, const std::stop_token& stop, RecordCollector& records) {
  const Path& path = source.path;
  // No progress is reported for the first block until the format is known, because Parquet is not read in order.
  bool sniffed = false;
  int64_t first_bytes = 0;
  const auto report = [&](int64_t bytes) {
    if (stop.stop_requested()) throw Stopped();
    if (sniffed) sink.progress(bytes);
    first_bytes = bytes;
  };
  OpenFile file = open_decompressed(path, report);
  sniffed = true;
  if (!file.was_compressed && is_parquet(file.first_block)) return read_parquet(path, records, report);
  report(first_bytes);
  require_text(file.first_block, source.options.encoding);
  TextStream text(std::move(file), source.options.encoding, stop);
  read_text(text, decompressed_extension(path), records);
  if (const std::optional<FileNote> note = text.encoding_note()) sink.note(*note);
}

}  // namespace

void read_records(const SourceFile& file, const RecordSink& sink, const std::stop_token& stop) {
  try {
    if (file.skip_reason != nullptr) throw UnusableFile(file.skip_reason);
    RecordCollector records(sink, file.options);
    read_any(file, sink, stop, records);
    records.finish(file.named_by_owner);
  } catch (const UnreadableFile& error) {
    fail("Cannot read {} {}", file.path.string(), error.what());
  } catch (const UnusableFile& error) {
    if (file.named_by_owner && file.skip_reason == nullptr) fail("Cannot use {}. {}", file.path.string(), error.what());
    sink.drop({error.reason(), 0, error.what()});
  }
  sink.progress(size_or_zero(file.path));
}

}  // namespace lullwork
