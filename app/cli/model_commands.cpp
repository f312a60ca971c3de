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

TrainerOptions trainer_for(const Arguments& arguments) {
  return {.gpu_uuid = find_device(arguments.device).gpu_uuid(), .threads = arguments.threads};
}

}  // namespace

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
  const Sampling sampling{arguments.prompt, arguments.max_tokens, arguments.temperature,
                          arguments.seed.value_or(std::random_device()())};
  const std::string text = OpenModel(arguments.subject).generate(sampling, trainer_for(arguments), stop);
  std::cout << (arguments.json ? to_text({{"prompt", sampling.prompt}, {"text", text}, {"seed", sampling.seed}})
                               : printable(sampling.prompt + text))
            << '\n';
}

}  // namespace lullwork
