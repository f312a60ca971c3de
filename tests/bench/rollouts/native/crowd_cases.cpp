// Hundreds of timer devices work for a real server, whose line the kernel limits to 40 Mbit/s up and 200 down.
#include <nlohmann/json.hpp>
#include <thread>

#include "core/base/process/this_process.h"
#include "core/base/random.h"
#include "core/methods/grpo/state.h"
#include "tests/bench/link/shaped_network.h"
#include "tests/bench/rollouts/native/cases.h"
#include "tests/bench/rollouts/native/timer_device.h"
#include "tests/bench/targets.h"
#include "tests/support/processes.h"

namespace lullwork {
namespace {

// The devices come online over this time, as their downloads of the model would end.
constexpr double arrival_seconds = 60;

Path write_questions(const Path& file, int64_t count) {
  std::string lines;
  for (int64_t i = 0; i < count; ++i) {
    lines += formatted(
        R"({{"prompt": "A farm has {} hens and sells all but seven of them. How many hens are left?", "completion": "7"}})"
        "\n",
        i + 7);
  }
  write_file(file, lines);
  return file;
}

struct CrowdResult {
  double percent_busy = 0;
  RolloutStatus rollouts;
  int64_t rounds = 0;
};

CrowdResult run_timer_crowd(const BenchInputs& inputs, const std::string& method, int devices, int64_t prompts,
                            double seconds) {
  note(formatted(
      "No GPU is used: {} timers stand in for cards that generate {} tokens a second. All begin as newcomers, and "
      "share the two cores with the server.",
      devices, timer_generating_speed));
  const ScratchFolder disk;
  const ScratchFolder memory("/dev/shm");
  // The timers' results are made up, so a referee's real replay would convict them.
  const ProjectFolder project = make_project(disk.path() / "project", inputs.chat_model,
                                             write_questions(disk.path() / "questions.jsonl", prompts),
                                             {{"method", method},
                                              {method + ".samples", "8"},
                                              {method + ".max_tokens", "400"},
                                              {"volunteers", std::to_string(devices)},
                                              {"server.uplink_mbit", "40"},
                                              {"trust.replay_seconds", "0"}});
  ShapedNetwork network;
  std::unique_ptr<ChildProcess> server;
  network.add_host(40, 200, [&](const std::string& address) {
    server = std::make_unique<ChildProcess>(
        Command{.program = "/bin/sh",
                .arguments = {"-c", R"(exec "$@" 2>"$0")", disk.path() / "log", sibling_program("lullwork"), "serve",
                              project.path(), "--listen", address + ":0", "--json"}});
  });
  const Invite invite = parse_invite(Json::parse(server->read_line(60).value_or("")).at("link").get<std::string>());
  const Tokenizer tokenizer = Tokenizer::from_folder(ProjectFolder::tokenizer_in(project.path()));

  CrowdTimes times;
  const std::stop_source stop;
  {
    std::vector<std::jthread> threads;
    for (int i = 0; i < devices; ++i) {
      threads.emplace_back(
          [&, i] { run_timer_device(invite, tokenizer, memory.path() / std::to_string(i), times, stop.get_token()); });
      sleep_for(arrival_seconds / devices);
    }
    sleep_for(seconds - arrival_seconds);
    stop.request_stop();
  }
  const double core_seconds =
      static_cast<double>(process_stat(server->id(), 14) + process_stat(server->id(), 15)) / 100;
  const ProjectStatus status = project.status();
  const double working = times.generating + times.training + times.verifying;
  note(formatted(
      "In {:.0f} s, {} answers were accepted. The server used {:.0f}% of a core, sent {:.1f} Mbit/s and received "
      "{:.1f}.",
      seconds, with_commas(status.rollouts.value_or(RolloutStatus()).answers), 100 * core_seconds / seconds,
      8e-6 * static_cast<double>(status.bytes_down) / seconds, 8e-6 * static_cast<double>(status.bytes_up) / seconds));
  note(formatted(
      "Of the working time, {:.1f}% was generating, {:.1f}% training and {:.1f}% verifying. {} requests failed.",
      100 * times.generating / working, 100 * times.training / working, 100 * times.verifying / working,
      times.errors.load()));
  require(status.state == ProjectState::training && status.rejected == 0,
          formatted("the project runs, and rejects nothing ({} rejected). {}", status.rejected, status.problem));
  const auto verified = static_cast<double>(times.verified_tokens);
  at_most("Percent of the tokens that were verified",
          100 * verified / (verified + static_cast<double>(times.generated_tokens)), 10);
  return {100 * working / times.online, status.rollouts.value_or(RolloutStatus()), status.round};
}

}  // namespace

void generate_crowd_case(const BenchInputs& inputs) {
  at_least("Percent of the time that 1,000 devices are busy",
           run_timer_crowd(inputs, "generate", 1000, 400'000, 480).percent_busy, 90);
}

void grpo_crowd_case(const BenchInputs& inputs) {
  const CrowdResult result = run_timer_crowd(inputs, "grpo", 300, 20'000, 1740);
  note(formatted("{} rounds were published.", result.rounds));
  require(result.rounds >= GrpoOptions().staleness + 3,
          "the run lasts for three rounds in which rollouts can go stale");
  at_least("Percent of the time that 300 devices are busy", result.percent_busy, 80);
  at_most("Percent of the rollouts that went stale",
          100 * static_cast<double>(result.rollouts.stale_answers) / static_cast<double>(result.rollouts.answers), 10);
}

}  // namespace lullwork
