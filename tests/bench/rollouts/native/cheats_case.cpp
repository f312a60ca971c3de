// Five volunteers earn a real server's trust and then cheat, each in its own way, beside two honest ones.
#include <fstream>
#include <future>
#include <nlohmann/json.hpp>

#include "core/owner/host/hosted_project.h"
#include "tests/bench/rollouts/native/cases.h"
#include "tests/bench/targets.h"
#include "tests/support/volunteers/rollout_cheats.h"

namespace lullwork {
namespace {

// The file's own questions would run out before each cheat has sent five units, so each is asked in several variants.
Path write_variants(const Path& questions, const Path& file) {
  std::string lines;
  for (int variant = 1; variant <= 8; ++variant) {
    std::ifstream input(questions);
    for (std::string line; std::getline(input, line);) {
      Json record = Json::parse(line);
      Json& content = record.at("messages").at(0).at("content");
      content = formatted("Test {}. {}", variant, content.get<std::string>());
      lines += to_text(record) + "\n";
    }
  }
  write_file(file, lines);
  return file;
}

// A token counts the same whether it is generated or verified, although verifying it takes less time.
void report_verified_share(const Ledger& ledger) {
  double all = 0;
  double verifying = 0;
  for (int64_t unit = 1; unit < ledger.leases().next_unit_id(); ++unit) {
    const Lease lease = ledger.leases().get(unit);
    if (lease.state != LeaseState::accepted) continue;
    all += static_cast<double>(lease.tokens);
    verifying += std::holds_alternative<VerifyJob>(lease.job) ? static_cast<double>(lease.tokens) : 0;
  }
  at_most("Percent of the crowd's tokens that went into verifying", 100 * verifying / all, 10);
}

}  // namespace

void cheats_case(const BenchInputs& inputs) {
  const ScratchFolder scratch;
  Overrides settings = {{"method", "generate"},          {"generate.max_tokens", "32"},
                        {"generate.samples", "2"},       {"generate.temperature", "1"},
                        {"generate.unit_seconds", "10"}, {"server.lease_seconds", "600"}};
  const Path questions = write_variants(inputs.questions, scratch.path() / "questions.jsonl");
  const ProjectFolder project = make_project(scratch.path() / "project", inputs.chat_model, questions, settings);
  settings.emplace_back("generate.weights", "nf4");
  const Path quantised = make_project(scratch.path() / "quantised", inputs.chat_model, questions, settings).path();
  const HostedProject host(project, {.server = {.host = "127.0.0.1", .port = 0}}, log_nowhere);

  const std::stop_source all_caught;
  const auto start = [&](const RolloutScript& script) {
    return std::async(std::launch::async, run_rollout_volunteer, host.invite(), script, all_caught.get_token());
  };
  std::array honest = {start({.precision = "fp32"}), start({.precision = "bf16"})};
  std::map<RolloutCheat, std::future<WorkRecord>> cheats;
  for (const RolloutCheat cheat : {RolloutCheat::other_model, RolloutCheat::cheaper_model, RolloutCheat::edited_token,
                                   RolloutCheat::early_stop, RolloutCheat::hand_picked})
    cheats[cheat] = start({.cheat = cheat, .is_turncoat = true, .quantised_project = quantised});

  const Ledger ledger(project.ledger_file());
  const auto is_caught = [&](const WorkRecord& record) {
    return ledger.volunteers().reputation_of(record.key).is_excluded();
  };
  for (auto& [cheat, running] : cheats) {
    const WorkRecord record = running.get();
    require(is_caught(record), formatted("a trusted volunteer with {} is caught", cheat));
    at_most(formatted("Bad units of a trusted volunteer with {}", cheat), static_cast<double>(record.bad_units.size()),
            5);
  }
  all_caught.request_stop();
  for (auto& running : honest) require(!is_caught(running.get()), "no honest volunteer is convicted");
  report_verified_share(ledger);
}

}  // namespace lullwork
