#include "core/corpus/preparing/tally.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/base/text/text.h"
#include "core/corpus/preparing/piece_tokens.h"

namespace lullwork::preparing {
namespace {

constexpr size_t max_examples = 5;

Dropped reason_for(const PieceFacts& facts, int64_t line, int64_t context) {
  if (facts.fate == Fate::empty) return {"the text is empty", line};
  if (facts.fate == Fate::no_answer) return {"the conversation has no answer", line};
  return {facts.fate == Fate::prompt_too_long ? "the prompt fills the whole context"
                                              : "the answer does not fit the context",
          line,
          formatted("{} tokens with its answer, and the context is {}", with_commas(facts.whole_tokens),
                    with_commas(context))};
}

void add_file(FileFinding& finding, const Path& file) {
  ++finding.file_count;
  if (finding.files.size() < max_examples) finding.files.push_back(file);
}

double times(int64_t count, const FileWeight& weight) {
  // A lone record is a whole file, of which reading more would find no second.
  return static_cast<double>(count) * weight.among * (count > 1 ? weight.within : 1);
}

}  // namespace

Tally::Tally(const CorpusSource& source, const std::vector<SourceFile>& files)
    : source_(source), files_(files), counts_(files.size()) {}

void Tally::add(const Piece& piece, const PieceFacts& facts) {
  if (facts.conversation && facts.fate != Fate::no_answer) ++lengths_[facts.whole_tokens];
  Counts& counts = counts_[piece.file];
  ++counts.pieces;
  if (facts.fate == Fate::shortened || facts.fate == Fate::prompt_too_long || facts.fate == Fate::answer_too_long) {
    ++counts.too_long;
  }
  if (!facts.is_kept()) {
    drop(piece.file, reason_for(facts, piece.record.line, source_.context));
    return;
  }
  counts.has_test_split =
      counts.has_test_split || piece.record.in_test_split || files_[piece.file].split == DataSplit::test;
  counts.reasoning_left_out += source_.tokenizer.omits_reasoning(piece.record.messages) ? 1 : 0;
  look_for_special_tokens(piece.record, counts);
  counts.kept += piece.opens ? 1 : 0;
  counts.conversations += facts.conversation ? 1 : 0;
  counts.shortened += facts.fate == Fate::shortened ? 1 : 0;
  counts.tokens += facts.tokens;
  counts.scored_tokens += facts.scored_tokens;
  // A conversation has more to show than a text.
  if (sample_.empty() || (facts.conversation && !sample_is_conversation_)) {
    sample_ = sample_of(piece.record, source_);
    sample_is_conversation_ = facts.conversation;
  }
}

void Tally::look_for_special_tokens(const Record& record, Counts& counts) {
  std::string token = source_.tokenizer.special_token_in(record.text);
  for (const Message& message : record.messages) {
    if (token.empty()) token = source_.tokenizer.special_token_in(message.content);
  }
  if (token.empty()) return;
  ++counts.spelling_special_tokens;
  if (spelt_special_token_.empty()) spelt_special_token_ = token;
}

void Tally::note(size_t file, const FileNote& note) {
  FileFinding& finding = findings_[{note.kind, note.name}];
  if (finding.file_count == 0) finding = {note.name, note.example};
  add_file(finding, files_[file].path);
}

void Tally::drop(size_t file, const Dropped& dropped) {
  DropCount& drops = drops_[{file, dropped.reason}];
  if (drops.count++ == 0) {
    drops.reason = dropped.reason;
    drops.file = files_[file].path;
  }
  if (drops.examples.size() < max_examples) drops.examples.push_back(dropped);
}

CorpusReport Tally::report(const std::vector<FileWeight>& weights) const {
  const auto weight_of = [&](size_t file) { return weights.empty() ? FileWeight() : weights[file]; };
  const auto sum = [&](int64_t Counts::* field) -> int64_t {
    double total = 0;
    for (size_t file = 0; file < counts_.size(); ++file) total += times(counts_[file].*field, weight_of(file));
    return std::llround(total);
  };
  CorpusReport report{.files = std::ssize(files_),
                      .kept = sum(&Counts::kept),
                      .conversations = sum(&Counts::conversations),
                      .shortened = sum(&Counts::shortened),
                      .tokens = sum(&Counts::tokens),
                      .scored_tokens = sum(&Counts::scored_tokens),
                      .long_conversation_tokens = long_conversation_tokens(),
                      .sample = sample_,
                      .too_long = sum(&Counts::too_long),
                      .fitting_context = lengths_.empty() ? 0 : lengths_.rbegin()->first - 1,
                      .reasoning_left_out = sum(&Counts::reasoning_left_out),
                      .spelling_special_tokens = sum(&Counts::spelling_special_tokens),
                      .spelt_special_token = spelt_special_token_};
  for (const auto& [key, finding] : findings_) {
    (key.first == FileNote::Kind::encoding ? report.encodings : report.ignored_fields).push_back(finding);
  }
  for (size_t file = 0; file < counts_.size(); ++file) {
    if (counts_[file].has_test_split) add_file(report.test_split, files_[file].path);
  }
  for (const auto& [key, drops] : drops_) {
    report.drops.push_back(drops);
    report.drops.back().count = std::llround(times(drops.count, weight_of(key.first)));
    report.dropped += report.drops.back().count;
  }
  std::ranges::stable_sort(report.drops, std::greater(), &DropCount::count);
  return report;
}

int64_t Tally::long_conversation_tokens() const {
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
