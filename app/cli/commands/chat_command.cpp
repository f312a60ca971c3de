// The command `chat` lets a model answer each line of standard input.
#include <future>
#include <iostream>
#include <nlohmann/json.hpp>
#include <random>
#include <thread>
#include <utility>

#include "app/cli/arguments/member_model.h"
#include "app/cli/arguments/model_arguments.h"
#include "app/cli/commands.h"
#include "app/cli/output/stage_bar.h"
#include "core/owner/chat/chat.h"
#include "core/protocol/invite.h"
#include "core/volunteer/models/chat_pause.h"

namespace lullwork {
namespace {

struct ChatArguments : ModelArguments {
  std::string home;
  std::string system_prompt;
  bool compare = false;
  std::optional<int64_t> max_tokens = ChatSettings().max_tokens;
  std::optional<double> temperature = ChatSettings().temperature;
  std::optional<double> top_p = ChatSettings().top_p;
  std::optional<int64_t> seed;
};

// A Speaker is one of the two models of a comparison. Each hears only its own answers.
struct Speaker {
  const char* label;
  const char* json_key;
  ChatRequest request;
};

std::string stream_answer(ModelRunner& runner, const Speaker& speaker, const ChatArguments& arguments,
                          const std::stop_token& stop) {
  if (arguments.json) return answer_in_chat(runner, speaker.request, [](const std::string&) {}, stop);
  std::cout << (arguments.compare ? speaker.label : "")
            << (runner.converses() ? "" : printable(speaker.request.message));
  size_t printed = 0;
  const auto print = [&](const std::string& text) {
    std::cout << text.substr(std::min(std::exchange(printed, text.size()), text.size())) << std::flush;
  };
  std::string answer = answer_in_chat(runner, speaker.request, print, stop);
  std::cout << "\n\n" << std::flush;
  return answer;
}

Json take_turn(ModelRunner& runner, std::vector<Speaker>& speakers, const std::string& message,
               const ChatArguments& arguments, const std::stop_token& stop) {
  Json turn = {{"message", message}};
  for (Speaker& speaker : speakers) {
    speaker.request.message = message;
    const std::string answer = stream_answer(runner, speaker, arguments, stop);
    speaker.request.earlier.push_back({message, answer});
    ++speaker.request.seed;
    turn[speaker.json_key] = answer;
  }
  return turn;
}

// Standard input is read on a thread of its own, so that Ctrl-C need not wait for the next line.
std::optional<std::string> next_message(const std::stop_token& stop) {
  if (stderr_is_terminal()) std::cerr << "> " << std::flush;
  std::packaged_task<std::optional<std::string>()> read([] {
    std::string line;
    return std::getline(std::cin, line) ? std::optional(line) : std::nullopt;
  });
  std::future<std::optional<std::string>> line = read.get_future();
  std::thread(std::move(read)).detach();
  while (line.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
    if (stop.stop_requested()) return std::nullopt;
  }
  return line.get();
}

void chat_command(const ChatArguments& arguments) {
  ModelChoice choice = choose_model(arguments);
  if (looks_like_link(choice.model))
    choice.model = fetch_member_model(choice.model, arguments.home, arguments.compare).string();
  ChatPause pause{Home(arguments.home)};
  StageBar bar;
  const CreationMonitor monitor = bar.monitor();
  ModelRunner runner(choice, arguments.device.tested_trainer(), monitor);
  bar.clear();
  if (arguments.compare) runner.first_model();
  std::cerr << (runner.converses() ? "Type a message, and press Enter."
                                   : "This model continues texts, and does not answer questions. Type a beginning.")
            << " The line /new starts afresh, and /bye ends the chat.\n";
  ChatRequest request{.settings = {arguments.system_prompt}, .seed = arguments.seed.value_or(std::random_device()())};
  request.settings.temperature = arguments.temperature.value_or(request.settings.temperature);
  request.settings.top_p = arguments.top_p.value_or(request.settings.top_p);
  request.settings.max_tokens = arguments.max_tokens.value_or(request.settings.max_tokens);
  std::vector<Speaker> speakers = {{"Trained: ", "answer", request}};
  request.asks_first_model = true;
  if (arguments.compare) speakers.push_back({"Before the training: ", "first_answer", request});
  Json turns = Json::array();
  while (const std::optional<std::string> line = next_message(monitor.stop)) {
    std::string_view message = trimmed(*line);
    if (message.starts_with("\xEF\xBB\xBF")) message.remove_prefix(3);
    if (message == "/bye") break;
    if (message.empty()) continue;
    if (message == "/new") {
      for (Speaker& speaker : speakers) speaker.request.earlier.clear();
      continue;
    }
    pause.renew();
    try {
      turns.push_back(take_turn(runner, speakers, std::string(message), arguments, monitor.stop));
    } catch (const UsageError& refusal) {
      std::cerr << refusal.what() << '\n';
    }
  }
  if (arguments.json) std::cout << to_text({{"seed", request.seed}, {"turns", turns}}) << '\n';
}

void declare_chat(CommandOptions& command, ChatArguments& arguments) {
  command.text("--system TEXT", arguments.system_prompt, "Tell the model this before the first message.");
  command.flag("--compare", arguments.compare, "Also let a project's model answer as it was before the training.");
  command.number("--max-tokens N", arguments.max_tokens, 1, max_generated_tokens,
                 "End an answer after this many tokens.");
  command.number("--temperature T", arguments.temperature, 0, 100,
                 "Sample at this temperature. At 0 the model always takes the likeliest token.");
  command.number("--top-p P", arguments.top_p, 0, 1,
                 "Sample only from the likeliest tokens that have this much of the probability between them.");
  command.number("--seed N", arguments.seed, 0, UINT32_MAX,
                 "Seed the sampling with this number, so that the chat can be repeated.");
  declare_member_home(command, arguments.home);
  declare_model(command, arguments);
}

}  // namespace

void add_chat_command(CommandLine& line) {
  line.add("chat", "Talk to a model on this PC, one message a line. The model may also be a project's invite link.",
           "chat poems --compare", chat_command, declare_chat);
}

}  // namespace lullwork
