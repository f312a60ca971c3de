#include "core/corpus/preparing/distinct_reader.h"

#include <algorithm>

#include "core/base/error.h"

namespace lullwork::preparing {
namespace {

constexpr size_t max_places = 100'000;

// Breaks off read_records().
struct ReadEnough {};

// Reads ahead to the end of the long record that opens with the file's piece number `first`.
std::optional<uint64_t> whole_digest(const SourceFile& file, int64_t first, int64_t max_bytes,
                                     const std::stop_token& stop) {
  RecordDigest digest;
  int64_t pieces = 0;
  int64_t bytes = 0;
  const auto keep = [&](const Record& piece) {
    if (pieces++ < first) return;
    digest.add(piece);
    bytes += text_bytes(piece);
    if (!piece.continues || bytes > max_bytes) throw ReadEnough();
  };
  try {
    read_records(file, {keep, [](const Dropped&) {}}, stop);
  } catch (const ReadEnough&) {
    if (bytes > max_bytes) return std::nullopt;
  }
  return digest.value();
}

}  // namespace

CorpusFiles held_out_files_of(const std::vector<Path>& paths, const ReadOptions& reading) {
  CorpusFiles files{.all = find_files(paths, reading), .owner_chose = true};
  for (SourceFile& file : files.all) {
    if (file.split == DataSplit::train) file.skipped = "a train split, which is no fair test";
  }
  files.held_out = files.all.size();
  return files;
}

CorpusFiles files_of(const CorpusSource& source) {
  CorpusFiles files = source.held_out.empty() ? CorpusFiles() : held_out_files_of(source.held_out, source.reading);
  std::vector<SourceFile> data = find_files(source.data, source.reading);
  const auto real_path = [](const SourceFile& file) { return std::filesystem::canonical(file.path); };
  if (files.owner_chose) {
    std::set<Path> in_data;
    for (const SourceFile& file : data) in_data.insert(real_path(file));
    std::erase_if(files.all,
                  [&](const SourceFile& file) { return file.skipped != nullptr && in_data.contains(real_path(file)); });
    std::set<Path> taken;
    for (const SourceFile& file : files.all) taken.insert(real_path(file));
    std::erase_if(data, [&](const SourceFile& file) { return taken.contains(real_path(file)); });
  }
  if (data.empty()) fail("Every file of the data is also held out, which leaves nothing to train on.");
  const auto is_test = [](const SourceFile& file) { return file.split == DataSplit::test; };
  const auto others = std::ranges::stable_partition(data, is_test);
  files.held_out = files.owner_chose ? files.all.size() : data.size() - others.size();
  for (SourceFile& file : data) {
    if (files.owner_chose && is_test(file)) file.skipped = unused_test_split;
    files.all.push_back(std::move(file));
  }
  return files;
}

int64_t text_bytes(const Record& record) {
  int64_t bytes = std::ssize(record.text);
  for (const Message& message : record.messages) bytes += std::ssize(message.content) + std::ssize(message.reasoning);
  return bytes;
}

struct DistinctReader::Reading {
  struct Mark {
    int64_t position = 0;
    int64_t taken_bytes = 0;
  };

  size_t file = 0;
  int64_t max_bytes = 0;
  int64_t pieces = 0;
  int64_t taken_bytes = 0;
  // In the file as it lies on disk, and somewhat ahead of what has been taken.
  int64_t position = 0;
  // These are about the record in hand.
  bool unfinished = false;
  bool duplicate = false;
  int64_t line = 0;
  RecordDigest digest;
  Mark first_piece;
  Mark last_piece;

  // How far into the file the text that was taken reaches.
  double used_bytes() const {
    const auto text = static_cast<double>(taken_bytes);
    // A long document is read whole pieces ahead, and that lead cancels between two of its pieces.
    if (unfinished && last_piece.position > first_piece.position && last_piece.taken_bytes > first_piece.taken_bytes) {
      return text * static_cast<double>(last_piece.position - first_piece.position) /
             static_cast<double>(last_piece.taken_bytes - first_piece.taken_bytes);
    }
    return position > 0 ? static_cast<double>(position) : text;
  }
};

DistinctReader::DistinctReader(const std::vector<SourceFile>& files, PieceSink sink, CorpusWatch watch)
    : files_(files), sink_(std::move(sink)), watch_(std::move(watch)) {
  for (const SourceFile& file : files_) all_bytes_ += size_or_zero(file.path);
}

double DistinctReader::read(size_t file, int64_t max_bytes) {
  const int64_t size = size_or_zero(files_[file].path);
  Reading reading{.file = file, .max_bytes = max_bytes};
  const auto keep = [&](Record record) {
    if (watch_.stop.stop_requested()) throw Stopped();
    // One block of a packed file may hold any amount of text.
    if (reading.taken_bytes / 2 > max_bytes) throw ReadEnough();
    take(reading, std::move(record));
  };
  const auto drop = [&](const Dropped& dropped) { sink_.drop(file, dropped); };
  const auto progress = [&](int64_t bytes) {
    // A reader moves on when it has used up what it had, so only here is the share known.
    const bool enough = reading.taken_bytes > max_bytes || reading.position / 2 > max_bytes;
    if (enough && reading.position > 0 && bytes < size) throw ReadEnough();
    reading.position = std::min(bytes, size);
    report_progress(finished_bytes_ + reading.position);
  };
  const auto note = [&](const FileNote& found) { sink_.note(file, found); };
  double share = 1;
  try {
    read_records(files_[file], {keep, drop, progress, note}, watch_.stop);
    // A document that its file leaves unfinished must not run on into the next file.
    if (reading.unfinished) take(reading, {.line = reading.line});
  } catch (const ReadEnough&) {
    share = std::min(1.0, reading.used_bytes() / static_cast<double>(std::max<int64_t>(size, 1)));
  }
  finished_bytes_ += size;
  report_progress(finished_bytes_);
  return share;
}

void DistinctReader::take(Reading& reading, Record record) {
  const bool opens = !reading.unfinished;
  if (opens) {
    reading.digest = {};
    reading.duplicate = false;
    reading.line = record.line;
  }
  uint64_t digest = 0;
  if (!reading.duplicate) {
    reading.digest.add(record);
    digest = reading.digest.value();
    reading.duplicate = opens && !is_new(reading, record, digest);
  }
  reading.unfinished = record.continues;
  reading.taken_bytes += text_bytes(record);
  reading.last_piece = {reading.position, reading.taken_bytes};
  if (opens) reading.first_piece = reading.last_piece;
  ++reading.pieces;
  if (reading.duplicate) return;

  if (!record.continues) {
    seen_.insert(digest);
    if (const std::optional<uint64_t> opening = reading.digest.opening()) openings_.insert(*opening);
    if (places_.size() < max_places) places_.try_emplace(digest, Place{reading.file, reading.line});
  }
  sink_.keep({std::move(record), reading.file, digest, opens});
}

bool DistinctReader::is_new(const Reading& reading, const Record& first_piece, uint64_t digest) {
  if (first_piece.continues) {
    // Only a document that begins like an earlier one is worth reading twice.
    const std::optional<uint64_t> opening = reading.digest.opening();
    if (opening && !openings_.contains(*opening)) return true;
    const std::optional<uint64_t> whole =
        whole_digest(files_[reading.file], reading.pieces, reading.max_bytes, watch_.stop);
    if (!whole) return true;
    digest = *whole;
  }
  if (!seen_.contains(digest)) return true;

  Dropped dropped{.reason = "an exact duplicate", .line = first_piece.line};
  if (const auto found = places_.find(digest); found != places_.end()) {
    const Place& first = found->second;
    dropped.detail = formatted("the same as line {}", first.line);
    if (first.file != reading.file) dropped.detail += " of " + files_[first.file].path.string();
  }
  sink_.drop(reading.file, dropped);
  return false;
}

void DistinctReader::report_progress(int64_t bytes) const {
  if (watch_.stop.stop_requested()) throw Stopped();
  watch_.progress(std::min(1.0, static_cast<double>(bytes) / static_cast<double>(std::max<int64_t>(all_bytes_, 1))));
}

}  // namespace lullwork::preparing
