// Shows what read_records makes of a file, in a form that is easy to compare.
#pragma once

#include "core/base/text/text.h"
#include "core/corpus/records.h"

namespace lullwork {

// This is the summary of the conversation that many tests write in different formats.
constexpr const char* question_and_answer = "user: Q / assistant: A";

struct ReadResult {
  std::vector<Record> kept;
  std::vector<Dropped> dropped;
  std::vector<int64_t> progress;
  std::vector<FileNote> notes;

  // Returns a line such as "text | user: question / assistant: answer | 7: reason". The dropped records come last.
  std::string summary() const {
    std::vector<std::string> parts;
    for (const Record& record : kept) {
      std::vector<std::string> turns;
      for (const Message& message : record.messages) {
        const std::string reasoning = message.reasoning.empty() ? "" : formatted("({}) ", message.reasoning);
        turns.push_back(
            formatted("{}{}: {}{}", message.scored ? "" : "unscored ", message.role, reasoning, message.content));
      }
      parts.push_back(record.text + joined(turns, " / "));
    }
    for (const Dropped& drop : dropped) parts.push_back(formatted("{}: {}", drop.line, drop.reason));
    return joined(parts, " | ");
  }
};

inline ReadResult records_in_file(const Path& path, bool named = true, const ReadOptions& options = {}) {
  ReadResult result;
  read_records({.path = path, .named_by_owner = named, .options = options},
               {.keep = [&](Record record) { result.kept.push_back(std::move(record)); },
                .drop = [&](const Dropped& dropped) { result.dropped.push_back(dropped); },
                .progress = [&](int64_t bytes) { result.progress.push_back(bytes); },
                .note = [&](const FileNote& note) { result.notes.push_back(note); }});
  return result;
}

inline ReadResult records_in_bytes(std::string_view bytes, const std::string& name = "data", bool named = true,
                                   const ReadOptions& options = {}) {
  const ScratchFolder scratch;
  write_file(scratch.path() / name, bytes);
  return records_in_file(scratch.path() / name, named, options);
}

inline std::string read_as(std::string_view bytes, const std::string& name = "data", bool named = true) {
  return records_in_bytes(bytes, name, named).summary();
}

inline std::string repeated(std::string_view text, size_t times) {
  std::string whole;
  for (size_t time = 0; time < times; ++time) whole += text;
  return whole;
}

// Makes a line of JSONL without escaping the text, so that it can hold invalid bytes.
inline std::string raw_text_line(const std::string& text) { return "{\"text\": \"" + text + "\"}\n"; }

inline std::string rejoined(const ReadResult& result) {
  std::string whole;
  for (const Record& chunk : result.kept) whole += chunk.text;
  return whole;
}

}  // namespace lullwork
