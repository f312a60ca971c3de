#include "core/corpus/report_text.h"

#include <algorithm>
#include <span>

#include "core/base/text/text.h"

namespace lullwork {
namespace {

constexpr size_t max_listed_reasons = 20;
constexpr size_t max_listed_fields = 50;
constexpr size_t max_listed_files = 5;

std::string count_with_noun(int64_t count, std::string_view noun) {
  return formatted("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

// A file's name or a quoted value may hold line breaks and control characters.
std::string on_one_line(std::string_view text) {
  std::string line = printable(text);
  std::ranges::replace(line, '\n', ' ');
  return line;
}

std::string describe_file_drops(const DropCount& drops) {
  std::vector<std::string> lines;
  for (const Dropped& example : drops.examples) {
    if (example.line == 0) continue;
    // Only the first example gets its detail, which is enough to show the kind of problem.
    const bool detailed = lines.empty() && !example.detail.empty();
    lines.push_back(detailed ? formatted("{} ({})", example.line, example.detail) : std::to_string(example.line));
  }
  std::string text = drops.file.string();
  if (!lines.empty()) {
    text += formatted(", line{} {}", drops.count == 1 ? "" : "s", joined(lines, ", "));
    if (drops.count > std::ssize(lines))
      text += formatted(" and {} more", with_commas(drops.count - std::ssize(lines)));
  } else if (!drops.examples.empty() && !drops.examples[0].detail.empty()) {
    text += formatted(" ({})", drops.examples[0].detail);
  }
  return formatted("    {}\n", on_one_line(text));
}

std::string describe_drops(const std::vector<DropCount>& all) {
  struct Reason {
    std::string words;
    int64_t count = 0;
    std::vector<const DropCount*> files;
  };
  std::vector<Reason> reasons;
  for (const DropCount& drops : all) {
    auto reason = std::ranges::find(reasons, drops.reason, &Reason::words);
    if (reason == reasons.end()) reason = reasons.insert(reason, {drops.reason});
    reason->count += drops.count;
    reason->files.push_back(&drops);
  }
  std::ranges::stable_sort(reasons, std::greater(), &Reason::count);

  std::string text;
  for (const Reason& reason : std::span(reasons).first(std::min(reasons.size(), max_listed_reasons))) {
    text += formatted("  {}: {}\n", on_one_line(reason.words), with_commas(reason.count));
    const size_t shown = std::min(reason.files.size(), max_listed_files);
    for (const DropCount* const drops : std::span(reason.files).first(shown)) text += describe_file_drops(*drops);
    const auto others = static_cast<int64_t>(reason.files.size() - shown);
    if (others > 0) text += formatted("    and {}\n", count_with_noun(others, "other file"));
  }
  const int64_t others = std::ssize(reasons) - int64_t{max_listed_reasons};
  return others > 0 ? text + formatted("  and {}\n", count_with_noun(others, "other reason")) : text;
}

std::string describe_files(const FileFinding& finding) {
  const int64_t others = finding.file_count - 1;
  return finding.files.at(0).string() + (others > 0 ? " and " + count_with_noun(others, "other file") : "");
}

std::string describe_ignored(const std::vector<FileFinding>& fields) {
  if (fields.empty()) return "";
  std::string text = "Fields that hold text and are not trained on:\n";
  for (const FileFinding& field : std::span(fields).first(std::min(fields.size(), max_listed_fields))) {
    text += formatted("  {}\n", on_one_line(formatted("{}, in {}", field.name.substr(0, 80), describe_files(field))));
  }
  const int64_t others = std::ssize(fields) - int64_t{max_listed_fields};
  return others > 0 ? text + formatted("  and {}\n", count_with_noun(others, "other field")) : text;
}

// Describes what was changed in the data or left out of it, where no whole record was dropped.
std::string describe_changes(const CorpusReport& report) {
  std::string text;
  for (const FileFinding& encoding : report.encodings) {
    const std::string example = encoding.example.empty() ? "" : ": " + encoding.example;
    text += on_one_line(formatted("Read {} as {}{}.", describe_files(encoding), encoding.name, example)) +
            " If those letters are wrong, name the encoding with --encoding NAME.\n";
  }
  if (report.test_split.file_count > 0) {
    text += on_one_line(formatted("The test split in {} is held out.", describe_files(report.test_split))) + "\n";
  }
  if (report.reasoning_left_out > 0) {
    text += formatted(
        "Left out reasoning in {}: the chat template has no place for it there. The template qwen3 has one, in the "
        "last answer.\n",
        count_with_noun(report.reasoning_left_out, "conversation"));
  }
  if (report.records_with_special_tokens > 0) {
    text += formatted("In {}, a special token such as {} is spelt out, and is trained as ordinary letters.\n",
                      count_with_noun(report.records_with_special_tokens, "record"),
                      on_one_line(report.first_special_token));
  }
  return text + describe_ignored(report.ignored_fields);
}

}  // namespace

std::string describe(const CorpusReport& report) {
  std::string text = formatted("Kept {} from {}: {}, of which {} are scored.\n", count_with_noun(report.kept, "record"),
                               count_with_noun(report.files, "file"), count_with_noun(report.tokens, "token"),
                               with_commas(report.scored_tokens));
  if (report.conversations > 0) {
    text += formatted("Conversations: {}. At least 99 in 100 have no more than {}, and all fit a context of {}.\n",
                      with_commas(report.conversations), count_with_noun(report.p99_conversation_tokens, "token"),
                      with_commas(report.fitting_context));
  }
  if (report.too_long > 0) {
    text += formatted(
        "Too long for the context: {}, of which {} dropped and {} cut after an earlier answer. A context of {} fits "
        "all.\n",
        count_with_noun(report.too_long, "conversation"), with_commas(report.too_long - report.shortened),
        with_commas(report.shortened), with_commas(report.fitting_context));
  }
  text += describe_changes(report);
  if (report.dropped == 0)
    return text + (report.ignored_fields.empty() && report.reasoning_left_out + report.shortened == 0
                       ? "Dropped nothing.\n"
                       : "Dropped no whole record.\n");
  return text + formatted("Dropped {}:\n", count_with_noun(report.dropped, "record")) + describe_drops(report.drops);
}

std::string describe_prompts(const CorpusReport& report) {
  std::string text =
      formatted("Kept {} from {}. The longest has {}.\n", count_with_noun(report.kept, "prompt"),
                count_with_noun(report.files, "file"), count_with_noun(report.fitting_context, "token")) +
      describe_changes(report);
  if (report.dropped == 0) return text;
  return text + formatted("Dropped {}:\n", count_with_noun(report.dropped, "record")) + describe_drops(report.drops);
}

bool has_findings(const CorpusReport& report) {
  return report.dropped + report.too_long > 0 || !describe_changes(report).empty();
}

std::string describe_sample(const CorpusReport& report) {
  if (report.sample.empty()) return "";
  std::string sample;
  for (const SampleSpan& span : report.sample) sample += span.scored ? formatted("«{}»", span.text) : span.text;
  std::string text = "A record as the model sees it. It learns to write what is between « and »:\n  | ";
  for (const char byte : printable(trimmed(sample, "\n"))) {
    text += byte;
    if (byte == '\n') text += "  | ";
  }
  return text + "\n";
}

}  // namespace lullwork
