#include "core/coordinator/health/quota_keeper.h"

#include "core/coordinator/dispatch.h"

namespace lullwork {
namespace {

constexpr double remeasure_seconds = 10;

}  // namespace

void QuotaKeeper::enforce(double uptime) {
  const ProjectRecord project = context_.ledger.project().read();
  const bool is_due =
      project.progress.round != measured_round_ || (is_exceeded_ && uptime > measured_at_ + remeasure_seconds);
  if (!is_due) return;
  int64_t excess = project.method_finished ? 0 : excess_bytes();
  while (excess > 0 && delete_history(excess, uptime)) excess = excess_bytes();
  measured_round_ = project.progress.round;
  measured_at_ = uptime;
  if ((excess > 0) == is_exceeded_) return;
  is_exceeded_ = excess > 0;
  ++context_.changes;
  context_.setup.log(is_exceeded_
                         ? formatted("The project is paused: its next round needs {} more than server.disk_gb allows. "
                                     "Raise that in project.toml and serve it again. Open audits may hold some of it.",
                                     as_size(excess))
                         : "The project is within server.disk_gb again.");
}

int64_t QuotaKeeper::excess_bytes() const {
  const DiskRules& disk = context_.setup.disk;
  return disk.used_bytes() - context_.ledger.blobs().bytes_of_open_round() + disk.round_bytes - disk.quota_bytes;
}

// Old updates go first, since they only serve to export old rounds, whereas a kept round can undo harm.
bool QuotaKeeper::delete_history(int64_t bytes, double uptime) {
  ProjectTransaction transaction(context_, uptime);
  std::set<Hash> in_chains;
  for (const WeightLine& line : context_.ledger.lines().all()) {
    for (const ChainLink& link : line.chain) in_chains.insert(link.update.hash);
  }
  const bool retired_any = context_.ledger.blobs().retire_oldest_updates(bytes, in_chains) ||
                           !tell_method(transaction, QuotaExceeded{}).retired.empty();
  if (retired_any) transaction.announce_work();
  transaction.commit();
  return retired_any;
}

}  // namespace lullwork
