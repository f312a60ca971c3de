#include "core/corpus/preparing/report_builder.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/base/text/text.h"
#include "core/corpus/preparing/chunk_tokens.h"

namespace lullwork::preparing {
namespace {

constexpr size_t max_examples = 5;

// Returns nothing for a chunk that is kept.
std::optional<Dropped> drop_reason(const ChunkInfo& info, int64_t line, int64_t context) {
  const auto lengths = [&] {
    return formatted("{} tokens with its answer, and the context is {}", with_commas(info.whole_tokens),
                     with_commas(context));
  };
  switch (info.outcome) {
    case ChunkOutcome::empty:
      return Dropped{"the text is empty", line};
    case ChunkOutcome::no_answer:
      return Dropped{"the conversation has no answer", line};
    case ChunkOutcome::prompt_too_long:
      return Dropped{"the prompt fills the whole context", line, lengths()};
    case ChunkOutcome::answer_too_long:
      return Dropped{"the answer does not fit the context", line, lengths()};
    case ChunkOutcome::unsuitable:
    case ChunkOutcome::kept:
    case ChunkOutcome::shortened:
      break;
  }
  return std::nullopt;
}

void add_file(FileFinding& finding, const Path& file) {
  ++finding.file_count;
  if (finding.files.size() < max_examples) finding.files.push_back(file);
}

double extrapolated(int64_t count, const FileWeight& weight) {
  // A count of 1 is not scaled within its file: it is one long record, and reading further would find no second.
  return static_cast<double>(count) * weight.among * (count > 1 ? weight.within : 1);
}

}  // namespace

ReportBuilder::ReportBuilder(const CorpusSource& source, const std::vector<SourceFile>& files)
    : source_(source), files_(files), counts_(files.size()) {}

void ReportBuilder::add(const Chunk& chunk, const ChunkInfo& info) {
  if (info.conversation && info.outcome != ChunkOutcome::no_answer && info.outcome != ChunkOutcome::unsuitable)
    ++lengths_[info.whole_tokens];
  Counts& counts = counts_[chunk.file];
  ++counts.chunks;
  if (info.outcome == ChunkOutcome::shortened || info.outcome == ChunkOutcome::prompt_too_long ||
      info.outcome == ChunkOutcome::answer_too_long) {
    ++counts.too_long;
  }
  if (info.outcome == ChunkOutcome::unsuitable)
    return drop(chunk.file, {unsuitable_conversation, chunk.record.line, tokens_of(chunk, source_).objection});
  if (const std::optional<Dropped> dropped = drop_reason(info, chunk.record.line, source_.context)) {
    drop(chunk.file, *dropped);
    return;
  }
  counts.has_test_split =
      counts.has_test_split || chunk.record.in_test_split || files_[chunk.file].split == DataSplit::test;
  counts.reasoning_left_out += source_.tokenizer.omits_reasoning(chunk.record.messages) ? 1 : 0;
  look_for_special_tokens(chunk.record, counts);
  counts.kept += chunk.opens ? 1 : 0;
  counts.conversations += info.conversation ? 1 : 0;
  counts.shortened += info.outcome == ChunkOutcome::shortened ? 1 : 0;
  counts.tokens += info.tokens;
  counts.scored_tokens += info.scored_tokens;
  // A conversation is preferred as the sample, because it shows the chat template and what is scored.
  if (sample_.empty() || (info.conversation && !sample_is_conversation_)) {
    sample_ = sample_of(chunk.record, source_);
    sample_is_conversation_ = info.conversation;
  }
}

void ReportBuilder::look_for_special_tokens(const Record& record, Counts& counts) {
  std::string token = source_.tokenizer.special_token_in(record.text);
  record.messages.for_each_text([&](const std::string& text) {
    if (token.empty()) token = source_.tokenizer.special_token_in(text);
  });
  if (token.empty()) return;
  ++counts.records_with_special_tokens;
  if (first_special_token_.empty()) first_special_token_ = token;
}

void ReportBuilder::note(size_t file, const FileNote& note) {
  FileFinding& finding = findings_[{note.kind, note.name}];
  if (finding.file_count == 0) finding = {note.name, note.example};
  add_file(finding, files_[file].path);
}

void ReportBuilder::drop(size_t file, const Dropped& dropped) {
  DropCount& drops = drops_[{file, dropped.reason}];
  if (drops.count++ == 0) {
    drops.reason = dropped.reason;
    drops.file = files_[file].path;
  }
  if (drops.examples.size() < max_examples) drops.examples.push_back(dropped);
}

CorpusReport ReportBuilder::report(const std::vector<FileWeight>& weights) const {
  const auto weight_of = [&](size_t file) { return weights.empty() ? FileWeight() : weights[file]; };
  const auto sum = [&](int64_t Counts::* field) -> int64_t {
    double total = 0;
    for (size_t file = 0; file < counts_.size(); ++file) total += extrapolated(counts_[file].*field, weight_of(file));
    return std::llround(total);
  };
  CorpusReport report{.files = std::ssize(files_),
                      .kept = sum(&Counts::kept),
                      .conversations = sum(&Counts::conversations),
                      .shortened = sum(&Counts::shortened),
                      .tokens = sum(&Counts::tokens),
                      .scored_tokens = sum(&Counts::scored_tokens),
                      .p99_conversation_tokens = p99_conversation_tokens(),
                      .sample = sample_,
                      .too_long = sum(&Counts::too_long),
                      .fitting_context = lengths_.empty() ? 0 : lengths_.rbegin()->first - 1,
                      .reasoning_left_out = sum(&Counts::reasoning_left_out),
                      .records_with_special_tokens = sum(&Counts::records_with_special_tokens),
                      .first_special_token = first_special_token_};
  for (const auto& [key, finding] : findings_) {
    (key.first == FileNote::Kind::encoding ? report.encodings : report.ignored_fields).push_back(finding);
  }
  for (size_t file = 0; file < counts_.size(); ++file) {
    if (counts_[file].has_test_split) add_file(report.test_split, files_[file].path);
  }
  for (const auto& [key, drops] : drops_) {
    report.drops.push_back(drops);
    report.drops.back().count = std::llround(extrapolated(drops.count, weight_of(key.first)));
    report.dropped += report.drops.back().count;
  }
  std::ranges::stable_sort(report.drops, std::greater(), &DropCount::count);
  return report;
}

int64_t ReportBuilder::p99_conversation_tokens() const {
  int64_t all = 0;
  for (const auto& [length, count] : lengths_) all += count;
  int64_t as_long = 0;
  for (const auto& [length, count] : std::views::reverse(lengths_)) {
    as_long += count;
    if (100 * as_long > all) return length;
  }
  return 0;
}

}  // namespace lullwork::preparing
