// export, eval and generate.
#include <iostream>
#include <random>

#include "app/cli/commands.h"
#include "app/cli/progress_bar.h"
#include "core/base/json.h"
#include "core/base/text.h"
#include "core/base/this_process.h"
#include "core/owner/model_tools.h"
#include "core/platform/devices.h"
#include "core/protocol/project_messages.h"

namespace lullwork {
namespace {

struct Arguments : CommonArguments {
  std::string subject;
  std::string output;
  std::string format = "hf";
  std::vector<std::string> data;
  std::string device = "auto";
  std::optional<int64_t> threads;
  std::string prompt;
  std::optional<int64_t> max_tokens = 200;
  std::optional<double> temperature = 0.8;
  std::optional<int64_t> seed;
};

TrainerOptions trainer_for(const Arguments& arguments) {
  return {.gpu_uuid = find_device(arguments.device).gpu_uuid(),
          .threads = static_cast<int>(arguments.threads.value_or(0))};
}

void export_command(const Arguments& arguments) {
  // Ctrl-C then waits for the export, rather than leaving half of it.
  stop_on_signal();
  OpenModel(arguments.subject).export_hugging_face(arguments.output);
  std::cout << (arguments.json ? to_text({{"folder", arguments.output}, {"format", "hf"}})
                               : formatted("Wrote {}, which transformers loads as it is.", arguments.output))
            << '\n';
}

void eval_command(const Arguments& arguments) {
  const std::stop_token stop = stop_on_signal();
  Evaluation result;
  {
    ProgressBar bar;
    result = OpenModel(arguments.subject)
                 .evaluate(
                     {arguments.data.begin(), arguments.data.end()}, trainer_for(arguments), log_to_stderr,
                     [&](double done) { bar.show(done, "evaluated"); }, stop);
  }
  const double bits = bits_per_byte(result.loss, 1);
  std::cout << (arguments.json ? to_text({{"loss", result.loss}, {"tokens", result.tokens}, {"bits_per_byte", bits}})
                               : formatted("Loss {:.4f} nats a token ({:.4f} bits a byte) over {} tokens.", result.loss,
                                           bits, with_commas(result.tokens)))
            << '\n';
}

void generate_command(const Arguments& arguments) {
  const std::stop_token stop = stop_on_signal();
  const Sampling sampling{arguments.prompt, *arguments.max_tokens, *arguments.temperature,
                          arguments.seed.value_or(std::random_device()())};
  const std::string text = OpenModel(arguments.subject).generate(sampling, trainer_for(arguments), stop);
  std::cout << (arguments.json ? to_text({{"prompt", sampling.prompt}, {"text", text}, {"seed", sampling.seed}})
                               : printable(sampling.prompt + text))
            << '\n';
}

}  // namespace

void add_model_commands(CommandLine& line) {
  line.add("export", "Write a project's model", "export poems poems-model", export_command,
           [](CommandOptions& command, Arguments& arguments) {
             command.text("DIR", arguments.subject, "The project folder").required();
             command.text("OUT", arguments.output, "The new folder").required();
             command.choice("--format", arguments.format, {"hf"}, "");
           });
  line.add(
      "eval", "Measure", "eval poems --data unseen.txt", eval_command,
      [](CommandOptions& command, Arguments& arguments) {
        command.text("MODEL", arguments.subject, "").required();
        command.texts("--data PATH", arguments.data, "").required();
        command.text("--device", arguments.device, device_help).number("--threads", arguments.threads, 1, 1024, "");
      });
  line.add(
      "generate", "Continue", "generate poems --prompt 'The moon '", generate_command,
      [](CommandOptions& command, Arguments& arguments) {
        command.text("MODEL", arguments.subject, "").required();
        command.text("--prompt", arguments.prompt, "").required();
        command.number("--max-tokens", arguments.max_tokens, 1, max_generated_tokens, "");
        command.number("--temperature", arguments.temperature, 0, 100, "")
            .number("--seed", arguments.seed, 0, UINT32_MAX, "");
        command.text("--device", arguments.device, device_help).number("--threads", arguments.threads, 1, 1024, "");
      });
}

}  // namespace lullwork
