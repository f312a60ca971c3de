// The command `generate` lets a model write on this PC.
#include <nlohmann/json.hpp>
#include <random>

#include "app/cli/arguments/model_arguments.h"
#include "app/cli/commands.h"
#include "app/cli/output/results.h"
#include "app/cli/output/stage_bar.h"

namespace lullwork {
namespace {

struct GenerateArguments : ModelArguments {
  SamplingOptions sampling;
  std::optional<int64_t> max_tokens = SamplingOptions().max_tokens;
  std::optional<double> temperature = SamplingOptions().temperature;
  std::optional<int64_t> seed;
};

void generate_command(const GenerateArguments& arguments) {
  const TrainerOptions trainer = arguments.device.tested_trainer();
  SamplingOptions sampling = arguments.sampling;
  sampling.max_tokens = arguments.max_tokens.value_or(sampling.max_tokens);
  sampling.temperature = arguments.temperature.value_or(sampling.temperature);
  sampling.seed = arguments.seed.value_or(std::random_device()());
  StageBar bar;
  const Generation generation = ModelRunner(choose_model(arguments), trainer, bar.monitor()).generate(sampling);
  bar.clear();
  Json json = {
      {"prompt", sampling.prompt}, {"text", generation.bytes}, {"ids", generation.ids}, {"seed", sampling.seed}};
  for (const auto& [expert, weight] : generation.experts)
    json["experts"].push_back({{"expert", expert}, {"weight", weight}});
  print_result(arguments, json, printable((sampling.chat ? "" : sampling.prompt) + generation.bytes));
}

void declare_generate(CommandOptions& command, GenerateArguments& arguments) {
  command.text("--prompt TEXT", arguments.sampling.prompt, "Continue this text.").required();
  command.flag("--chat", arguments.sampling.chat, "Treat the prompt as a user's message, and answer it.");
  command.number("--max-tokens N", arguments.max_tokens, 1, max_generated_tokens, "Write at most this many tokens.");
  command.number("--temperature T", arguments.temperature, 0, 100,
                 "Sample at this temperature. At 0 the model always takes the likeliest token.");
  command.number("--seed N", arguments.seed, 0, UINT32_MAX,
                 "Seed the sampling with this number, so that the text can be repeated.");
  declare_model(command, arguments);
}

}  // namespace

void add_generate_command(CommandLine& line) {
  line.add("generate", "Let a model continue a prompt.", "generate poems --prompt 'The moon '", generate_command,
           declare_generate);
}

}  // namespace lullwork
