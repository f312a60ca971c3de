#include "core/rewards/reward_program.h"

#include <nlohmann/json.hpp>

#include "core/base/error.h"

namespace lullwork {
namespace {

constexpr int max_failures_at_first = 3;
constexpr int max_failures_later = 32;
constexpr double max_program_score = 1e6;

}  // namespace

double RewardProgram::ask(const PromptRecord& prompt, std::string_view answer) {
  if (!process_) process_.emplace(Command{.program = file_});
  const bool was_sent = process_->write_line(
      conversation_to_json(prompt.messages, {{"reference", prompt.reference}, {"answer", answer}}));
  const std::optional<std::string> line = was_sent ? process_->read_line(seconds_) : std::nullopt;
  if (!line && (!was_sent || process_->output_ended())) fail("It ended without an answer.");
  if (!line) fail("It did not answer within {} s. It must flush its output after each line.", seconds_);
  const Json reply = Json::parse(*line, nullptr, /*allow_exceptions=*/false);
  const Json score = reply.is_object() ? reply.value("reward", Json()) : reply;
  if (!score.is_number() || std::abs(score.get<double>()) > max_program_score)
    fail(R"(It wrote "{}", and must write a number or {{"reward": NUMBER}}.)", printable(line->substr(0, 80)));
  has_answered_ = true;
  failures_in_a_row_ = 0;
  return score.get<double>();
}

// The reference is the owner's own text, so it tells a broken program from a volunteer's run of bad answers.
void RewardProgram::require_working(const PromptRecord& prompt) {
  try {
    ask(prompt, prompt.reference);
  } catch (const Error& error) {
    process_.reset();
    fail("The reward program {} does not work. {}", file_.string(), error.what());
  }
}

double RewardProgram::score(const PromptRecord& prompt, std::string_view answer) {
  try {
    return ask(prompt, answer);
  } catch (const Error& error) {
    const bool could_start = process_.has_value();
    process_.reset();
    if (!could_start || ++failures_in_a_row_ >= (has_answered_ ? max_failures_later : max_failures_at_first))
      require_working(prompt);
    log_(formatted("The reward program failed on one answer, which scores 0. {}", error.what()));
    return 0;
  }
}

}  // namespace lullwork
