// Shows what read_records makes of a file, in a form that is easy to compare.
#pragma once

#include "core/base/text/text.h"
#include "core/corpus/records.h"

namespace lullwork {

struct Reading {
  std::vector<Record> kept;
  std::vector<Dropped> dropped;
  std::vector<int64_t> progress;
  std::vector<FileNote> notes;

  // "text | user: question / assistant: answer | 7: reason", with what was dropped at the end.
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

inline Reading reading_of(const Path& path, bool named = true, const ReadOptions& options = {}) {
  Reading reading;
  read_records({.path = path, .named = named, .options = options},
               {.keep = [&](Record record) { reading.kept.push_back(std::move(record)); },
                .drop = [&](const Dropped& dropped) { reading.dropped.push_back(dropped); },
                .progress = [&](int64_t bytes) { reading.progress.push_back(bytes); },
                .note = [&](const FileNote& note) { reading.notes.push_back(note); }});
  return reading;
}

inline Reading reading_of_bytes(std::string_view bytes, const std::string& name = "data", bool named = true,
                                const ReadOptions& options = {}) {
  const ScratchFolder scratch;
  write_file(scratch.path() / name, bytes);
  return reading_of(scratch.path() / name, named, options);
}

inline std::string read_as(std::string_view bytes, const std::string& name = "data", bool named = true) {
  return reading_of_bytes(bytes, name, named).summary();
}

inline std::string repeated(std::string_view text, size_t times) {
  std::string whole;
  for (size_t time = 0; time < times; ++time) whole += text;
  return whole;
}

}  // namespace lullwork
