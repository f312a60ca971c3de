#include "core/corpus/preparing/deduplicating_reader.h"

#include <algorithm>

#include "core/base/error.h"

namespace lullwork::preparing {
namespace {

constexpr size_t max_locations = 100'000;

// This is thrown to stop read_records() early.
struct ReadEnough {};

// Reads the file again to compute the digest of the long record that starts with chunk number `first`. Returns nothing
// if that record is longer than `max_bytes`.
std::optional<uint64_t> whole_digest(const SourceFile& file, int64_t first, int64_t max_bytes,
                                     const std::stop_token& stop) {
  RecordDigest digest;
  int64_t chunks = 0;
  int64_t bytes = 0;
  const auto keep = [&](const Record& chunk) {
    if (chunks++ < first) return;
    digest.add(chunk);
    bytes += text_bytes(chunk);
    if (!chunk.continues || bytes > max_bytes) throw ReadEnough();
  };
  try {
    read_records(file, {keep, [](const Dropped&) {}}, stop);
  } catch (const ReadEnough&) {
    if (bytes > max_bytes) return std::nullopt;
  }
  return digest.value();
}

}  // namespace

int64_t text_bytes(const Record& record) {
  int64_t bytes = std::ssize(record.text);
  for (const Conversation* messages : {&record.messages, &record.rejected})
    messages->for_each_text([&](const std::string& text) { bytes += std::ssize(text); });
  return bytes;
}

struct DeduplicatingReader::FileState {
  struct Mark {
    int64_t position = 0;
    int64_t taken_bytes = 0;
  };

  size_t file = 0;
  int64_t max_bytes = 0;
  int64_t chunks = 0;
  int64_t taken_bytes = 0;
  // This is the offset in the file on disk, which is somewhat ahead of the records that have been taken.
  int64_t position = 0;
  // The fields from here on describe the current record.
  bool unfinished = false;
  bool duplicate = false;
  int64_t line = 0;
  RecordDigest digest;
  Mark first_chunk;
  Mark last_chunk;

  // Estimates how many bytes of the file on disk the text taken so far came from.
  double used_bytes() const {
    const auto text = static_cast<double>(taken_bytes);
    // The reader is whole chunks ahead in a long document. That lead cancels out in the difference between two chunks.
    if (unfinished && last_chunk.position > first_chunk.position && last_chunk.taken_bytes > first_chunk.taken_bytes) {
      return text * static_cast<double>(last_chunk.position - first_chunk.position) /
             static_cast<double>(last_chunk.taken_bytes - first_chunk.taken_bytes);
    }
    return position > 0 ? static_cast<double>(position) : text;
  }
};

DeduplicatingReader::DeduplicatingReader(const std::vector<SourceFile>& files, ChunkSink sink,
                                         ProgressObserver observer)
    : files_(files), sink_(std::move(sink)), observer_(std::move(observer)) {
  for (const SourceFile& file : files_) all_bytes_ += size_or_zero(file.path);
}

double DeduplicatingReader::read(size_t file, int64_t max_bytes) {
  const int64_t size = size_or_zero(files_[file].path);
  FileState state{.file = file, .max_bytes = max_bytes};
  const auto keep = [&](Record record) {
    if (observer_.stop.stop_requested()) throw Stopped();
    // One block of a compressed file may hold any amount of text.
    if (state.taken_bytes / 2 > max_bytes) throw ReadEnough();
    take(state, std::move(record));
  };
  const auto drop = [&](const Dropped& dropped) { sink_.drop(file, dropped); };
  const auto progress = [&](int64_t bytes) {
    // A reader fetches a block when it has used up the last one, so only here is the fraction known exactly.
    const bool enough = state.taken_bytes > max_bytes || state.position / 2 > max_bytes;
    if (enough && state.position > 0 && bytes < size) throw ReadEnough();
    state.position = std::min(bytes, size);
    report_progress(finished_bytes_ + state.position);
  };
  const auto note = [&](const FileNote& found) { sink_.note(file, found); };
  double share = 1;
  try {
    read_records(files_[file], {keep, drop, progress, note}, observer_.stop);
    // A document that its file leaves unfinished must not run on into the next file.
    if (state.unfinished) take(state, {.line = state.line});
  } catch (const ReadEnough&) {
    share = std::min(1.0, state.used_bytes() / static_cast<double>(std::max<int64_t>(size, 1)));
  }
  finished_bytes_ += size;
  report_progress(finished_bytes_);
  return share;
}

void DeduplicatingReader::take(FileState& state, Record record) {
  const bool opens = !state.unfinished;
  if (opens) {
    state.digest = {};
    state.duplicate = false;
    state.line = record.line;
  }
  uint64_t digest = 0;
  if (!state.duplicate) {
    state.digest.add(record);
    digest = state.digest.value();
    state.duplicate = opens && !is_new(state, record, digest);
  }
  state.unfinished = record.continues;
  state.taken_bytes += text_bytes(record);
  state.last_chunk = {state.position, state.taken_bytes};
  if (opens) state.first_chunk = state.last_chunk;
  ++state.chunks;
  if (state.duplicate) return;

  if (!record.continues) {
    seen_.insert(digest);
    if (const std::optional<uint64_t> prefix_digest = state.digest.prefix_digest())
      prefix_digests_.insert(*prefix_digest);
    if (locations_.size() < max_locations) locations_.try_emplace(digest, Location{state.file, state.line});
  }
  sink_.keep({std::move(record), state.file, digest, opens});
}

bool DeduplicatingReader::is_new(const FileState& state, const Record& first_chunk, uint64_t digest) {
  if (first_chunk.continues) {
    // Only a document that begins like an earlier one is worth reading twice.
    const std::optional<uint64_t> prefix_digest = state.digest.prefix_digest();
    if (prefix_digest && !prefix_digests_.contains(*prefix_digest)) return true;
    const std::optional<uint64_t> whole =
        whole_digest(files_[state.file], state.chunks, state.max_bytes, observer_.stop);
    if (!whole) return true;
    digest = *whole;
  }
  if (!seen_.contains(digest)) return true;

  Dropped dropped{.reason = "an exact duplicate", .line = first_chunk.line};
  if (const auto found = locations_.find(digest); found != locations_.end()) {
    const Location& first = found->second;
    dropped.detail = formatted("the same as line {}", first.line);
    if (first.file != state.file) dropped.detail += " of " + files_[first.file].path.string();
  }
  sink_.drop(state.file, dropped);
  return false;
}

void DeduplicatingReader::report_progress(int64_t bytes) const {
  if (observer_.stop.stop_requested()) throw Stopped();
  observer_.progress(std::min(1.0, static_cast<double>(bytes) / static_cast<double>(std::max<int64_t>(all_bytes_, 1))));
}

}  // namespace lullwork::preparing
