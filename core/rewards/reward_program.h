// Runs an owner's own reward program, which reads one line of JSON for each answer and writes one line with its score.
#pragma once

#include "core/base/log.h"
#include "core/base/process/child_process.h"
#include "core/corpus/prompts.h"

namespace lullwork {

class RewardProgram {
 public:
  RewardProgram(Path file, double seconds, Log log) : file_(std::move(file)), seconds_(seconds), log_(std::move(log)) {}

  // An answer that makes the program hang, crash or write nonsense scores 0, and the program starts anew. If that
  // keeps happening, and the prompt's own reference fares no better, this throws an Error.
  double score(const PromptRecord& prompt, std::string_view answer);

 private:
  double ask(const PromptRecord& prompt, std::string_view answer);
  void require_working(const PromptRecord& prompt);

  Path file_;
  double seconds_;
  Log log_;
  std::optional<ChildProcess> process_;
  bool has_answered_ = false;
  int failures_in_a_row_ = 0;
};

}  // namespace lullwork
