#include "app/cli/output/status_text.h"

#include <iostream>

#include "core/base/text/text.h"

namespace lullwork {
namespace {

// Prints nothing for an empty text. Later lines of the text are indented like the first.
void print_if_any(std::string_view label, const std::string& text) {
  if (text.empty()) return;
  std::cout << formatted("  {:<15}", label);
  for (const char letter : printable(text)) std::cout << letter << std::string(letter == '\n' ? 17 : 0, ' ');
  std::cout << '\n';
}

void print_costs(const Costs& costs) {
  std::cout << formatted("  To volunteer   {} of GPU memory, {} of disk, and a first download of {}\n",
                         as_size(costs.gpu_memory_bytes), as_size(costs.disk_bytes),
                         as_size(costs.first_download_bytes))
            << formatted("                 about {} an hour, {} {:.1f} s\n", as_size(costs.bytes_per_hour),
                         costs.round_measured ? "since recent rounds took" : "if a round takes", costs.round_seconds);
}

void print_losses(const ProjectStatus& status) {
  const auto in_bits = [&](double loss) {
    return status.has_preference_loss ? "DPO's loss"
                                      : formatted("{:.3f} bits a byte", bits_per_byte(loss, status.bytes_per_token));
  };
  if (const std::optional<double> loss = status.loss()) {
    std::cout << formatted("  Held-out loss  {:.3f} before, {:.3f} {} ({})\n", status.curve.front().loss, *loss,
                           status.finished() ? "after" : "now", in_bits(*loss));
  }
  if (status.best) {
    std::cout << formatted("  Best round     {}, with a held-out loss of {:.3f}. export, eval and generate use it.\n",
                           status.best->round, status.best->loss);
  }
  if (status.full) {
    std::cout << formatted("  On all rows    {:.3f} in round {} ({})\n", status.full->loss, status.full->round,
                           in_bits(status.full->loss));
  }
}

void print_rollouts(const RolloutStatus& rollouts) {
  const char* const latest = rollouts.trains ? " in the latest round" : "";
  std::string answers = with_commas(rollouts.answers);
  if (rollouts.answer_tokens) answers += formatted(", of {:.1f} tokens on average{}", *rollouts.answer_tokens, latest);
  if (rollouts.stale_answers > 0)
    answers += formatted("; {} came too late to train on", with_commas(rollouts.stale_answers));
  print_if_any("Answers", answers);
  if (rollouts.reward) print_if_any("Reward", formatted("{:.3f} on average{}", *rollouts.reward, latest));
  if (!rollouts.accuracy) return;
  const std::optional<double> first = rollouts.first_accuracy();
  print_if_any("Accuracy", formatted("{:.1f}% {}{}", 100 * *rollouts.accuracy,
                                     rollouts.trains ? "on held-out prompts" : "of all answers are correct",
                                     first ? formatted(", from {:.1f}% before training", 100 * *first) : ""));
  if (rollouts.best) {
    print_if_any("Best round", formatted("{}, with an accuracy of {:.1f}%. export, eval and generate use it.",
                                         rollouts.best->round, 100 * rollouts.best->accuracy.value_or(0)));
  }
}

void print_failures(const std::vector<FailureCount>& failures) {
  std::vector<std::string> lines;
  lines.reserve(failures.size());
  for (const auto& [reason, devices] : failures)
    lines.push_back(formatted("{} {}: {}", devices, devices == 1 ? "device says" : "devices say", reason));
  print_if_any("Failed units", joined(lines, "\n"));
}

void print_experts(const std::vector<ExpertStatus>& experts) {
  if (experts.empty()) return;
  const auto loss = [](std::optional<double> nats) { return nats ? formatted("{:.3f}", *nats) : "-"; };
  std::cout << "\n  Expert  Done  Seed's loss  Its loss  Telling words\n";
  int64_t number = 0;
  for (const ExpertStatus& expert : experts) {
    std::cout << printable(formatted("  {:>6}  {:>3}%  {:>11}  {:>8}  {}\n", ++number,
                                     100 * expert.tokens / std::max<int64_t>(1, expert.target_tokens),
                                     loss(expert.first_loss), loss(expert.loss), joined(expert.words, ", ")));
  }
}

void print_contenders(const ProjectStatus& status) {
  const std::optional<bool> confirmed = status.confirmed();
  if (!confirmed) return;
  std::cout << (*confirmed ? "\n  The winner is confirmed: it has the lowest loss on the held-out data.\n"
                           : "\n  The winner is not confirmed: another model does as well on the held-out data.\n");
  for (const Contender& contender : status.contenders) {
    const bool shows_role = contender.role == ContenderRole::parent || contender.role == ContenderRole::base;
    std::cout << printable(formatted("  {:>8.3f}  {}{}\n", contender.loss, contender.name,
                                     shows_role ? formatted(" ({})", contender.role) : ""));
  }
}

}  // namespace

void print_status(const ProjectStatus& status, bool json) {
  if (json) {
    std::cout << status_as_json(status) << '\n';
    return;
  }
  std::cout << printable(formatted("{}: {}, round {} of {}\n", status.name, status.state, status.round, status.rounds));
  if (status.state == ProjectState::stopped)
    print_if_any("Server", "No server is running. Start one with lullwork serve.");
  print_if_any("Problem", status.problem);
  print_failures(status.failures);
  print_if_any("Owner", status.about.owner);
  print_if_any("About", status.about.description);
  print_if_any("Licence", status.about.licence);
  std::cout << formatted("  Model          {} weights\n", with_commas(status.parameters))
            << formatted("  Tokens         {} of {}\n", with_commas(status.tokens), with_commas(status.target_tokens));
  print_losses(status);
  if (status.rollouts) print_rollouts(*status.rollouts);
  const bool awaits_audits = status.tokens > 0 && status.accepted == 0 && !status.finished();
  std::cout << (awaits_audits ? "  Volunteers     None has earned yet, since newcomers' work is audited first\n"
                              : formatted("  Volunteers     {}, who earned {} tokens\n", status.volunteers,
                                          with_commas(status.credited_tokens)))
            << formatted("  Results        {} accepted, {} rejected\n", status.accepted, status.rejected)
            << formatted("  Traffic        {} bytes up, {} down\n", with_commas(status.bytes_up),
                         with_commas(status.bytes_down));
  print_costs(status.costs);
  if (status.withheld)
    print_if_any("Invite-only", "The loss and the sample are for members. To see them, add --key FILE.");
  print_if_any("It writes", status.sample);
  print_experts(status.experts);
  print_contenders(status);
}

}  // namespace lullwork
