#include "core/owner/chat/chat.h"

#include <bit>
#include <span>

#include "core/base/text/plain_text.h"
#include "core/owner/models/model_tokenizer.h"

namespace lullwork {
namespace {

// A model with a shorter context is a toy, which is simply given the end of a long message.
constexpr int64_t least_serious_context = 512;

// A character's bytes may be spread over several tokens.
std::string_view without_unfinished_character(std::string_view bytes) {
  for (size_t length = 1; length <= std::min<size_t>(3, bytes.size()); ++length) {
    const auto lead = static_cast<uint8_t>(bytes[bytes.size() - length]);
    if (lead < 0x80) break;
    if (lead < 0xC0) continue;
    return static_cast<size_t>(std::countl_one(lead)) > length ? bytes.substr(0, bytes.size() - length) : bytes;
  }
  return bytes;
}

std::vector<uint32_t> chat_prompt(const ModelRunner& runner, const ChatRequest& request, size_t first_turn) {
  const std::string& system = request.settings.system_prompt;
  const std::span turns = std::span(request.earlier).subspan(first_turn);
  if (!runner.converses()) {
    std::string text = system.empty() ? "" : system + "\n";
    for (const ChatTurn& turn : turns) text += turn.message + turn.answer + "\n";
    return runner.tokenizer().prompt(text + request.message);
  }
  Conversation messages;
  if (!system.empty()) messages.push_back({"system", system});
  for (const ChatTurn& turn : turns)
    messages.insert(messages.end(), {{"user", turn.message}, {"assistant", turn.answer}});
  messages.push_back({"user", request.message});
  try {
    return runner.tokenizer().prompt(messages);
  } catch (const UnsuitableConversation&) {
    if (system.empty()) throw;
  }
  // The template takes no system prompt, so that goes in front of the first message.
  messages.erase(messages.begin());
  messages.front().content.insert(0, system + "\n\n");
  return runner.tokenizer().prompt(messages);
}

std::vector<uint32_t> fitted_prompt(const ModelRunner& runner, const ChatRequest& request, int64_t context) {
  const int64_t room = context - std::min(request.settings.max_tokens, context / 2);
  size_t first_turn = 0;
  std::vector<uint32_t> prompt = chat_prompt(runner, request, first_turn);
  while (std::ssize(prompt) > room && first_turn < request.earlier.size())
    prompt = chat_prompt(runner, request, ++first_turn);
  if (std::ssize(prompt) >= context && context >= least_serious_context) {
    fail<UsageError>("The message is too long. It has {} tokens, and this model reads {} at most.",
                     with_commas(std::ssize(prompt)), with_commas(context - 1));
  }
  return prompt;
}

}  // namespace

std::string answer_in_chat(ModelRunner& runner, const ChatRequest& request,
                           const std::function<void(const std::string& text)>& on_text, const std::stop_token& stop) {
  const ChatSettings& settings = request.settings;
  GenerateJob job{.model = request.asks_first_model ? runner.first_model() : runner.model(),
                  .max_tokens = settings.max_tokens,
                  .temperature = settings.temperature,
                  .seed = request.seed,
                  .stop = runner.tokenizer().stop_tokens(),
                  .top_p = settings.top_p};
  job.model.shape = shape_for_generating(job.model.shape);
  job.prompt = fitted_prompt(runner, request, job.model.shape.context);
  // A SentencePiece decoder drops the space that opens a text, so the prompt's last token is decoded with the answer.
  std::vector<uint32_t> ids;
  const size_t prompt_bytes = decode_known(runner.tokenizer(), {job.prompt.back()}).size();
  std::string answer;
  const auto on_token = [&](uint32_t id) {
    ids.push_back(id);
    std::string bytes = decode_known(runner.tokenizer(), ids).erase(0, prompt_bytes);
    if (runner.converses()) bytes.erase(0, bytes.find_first_not_of(" \n"));
    std::string text = plain_text(without_unfinished_character(bytes));
    if (text == answer) return;
    answer = std::move(text);
    on_text(answer);
  };
  try {
    ids = {job.prompt.back()};
    runner.stream(job, on_token, stop);
  } catch (const ShortOfMemory&) {
    ids = {job.prompt.back()};
    runner.use_trainer({});
    runner.stream(job, on_token, stop);
  }
  return answer;
}

}  // namespace lullwork
