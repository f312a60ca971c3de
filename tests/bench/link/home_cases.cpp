// How much sooner than one card do 32 PCs finish, when the owner has a home connection too?
#include <QtGlobal>
#include <list>

#include "core/base/process/child_process.h"
#include "core/base/process/environment.h"
#include "core/owner/admin/administration.h"
#include "core/owner/host/hosted_project.h"
#include "core/volunteer/home.h"
#include "tests/bench/link/base_project.h"
#include "tests/bench/link/cases.h"
#include "tests/bench/link/shaped_network.h"
#include "tests/bench/link/timer.h"
#include "tests/bench/targets.h"
#include "tests/support/network/certificates.h"
#include "tests/support/volunteers/fake_pc.h"

namespace lullwork {
namespace {

constexpr int home_pcs = 32;
constexpr int sharing_pcs = 11;
// The first round has no audits and no update to wait for. The second begins with every PC hashing its first weights on
// the same two cores. Both happen once, so the later rounds stand for the rest of the project.
constexpr int untypical_rounds = 2;

std::string bucket_url() { return formatted("https://{}:9000/blobs", ShapedNetwork::switch_address); }

// 32 copies of the weights would not fit this machine, and 32 PCs have 32 processors. So the first PC applies each
// update, and every other waits as long as that took, once it has downloaded the update and checked its hash.
class SharedSnapshots {
 public:
  SharedMemoryFile get(const Hash& snapshot, const std::function<SharedMemoryFile()>& compute) {
    const Stopwatch waited;
    std::unique_lock lock(mutex_);
    Entry& entry = entries_[snapshot];
    SharedMemoryFile file = entry.file.lock();
    if (!file) {
      const Stopwatch work;
      entry = {file = compute(), work.seconds()};
    }
    const double seconds = entry.seconds;
    lock.unlock();
    sleep_for(std::max(0.0, seconds - waited.seconds()));
    return file;
  }

 private:
  struct Entry {
    std::weak_ptr<const MemoryFile> file;
    double seconds = 0;
  };

  std::mutex mutex_;
  std::map<Hash, Entry> entries_;
};

std::unique_ptr<ChildProcess> start_store(const Path& folder) {
  make_folder(folder / "certificates");
  make_folder(folder / "data" / "blobs");
  make_trusted_certificate({folder / "certificates" / "public.crt", folder / "certificates" / "private.key"},
                           formatted("IP:{}", ShapedNetwork::switch_address));
  const BucketCredentials keys{"benchmark", "benchmark secret"};
  qputenv("AWS_ACCESS_KEY_ID", keys.id.c_str());
  qputenv("AWS_SECRET_ACCESS_KEY", keys.secret.c_str());
  auto store = std::make_unique<ChildProcess>(
      Command{.program = environment_variable("LULLWORK_MINIO"),
              .arguments = {"server", folder / "data", "--address", formatted("{}:9000", ShapedNetwork::switch_address),
                            "--certs-dir", folder / "certificates", "--quiet"},
              .environment = {{"MINIO_ROOT_USER", keys.id},
                              {"MINIO_ROOT_PASSWORD", keys.secret},
                              {"MINIO_BROWSER", "off"},
                              {"MINIO_UPDATE", "off"},
                              {"HOME", folder}}});
  for (const Stopwatch waited; true; sleep_for(0.5)) {
    try {
      Bucket({bucket_url()}, keys).list("", {});
      return store;
    } catch (const Error&) {
      if (waited.seconds() > 60) throw;
    }
  }
}

ProjectSettings settings_at_home(Relief relief) {
  Overrides overrides = {{"server.uplink_mbit", "40"}, {"server.downlink_mbit", "200"}};
  if (relief == Relief::sharing) overrides.emplace_back("server.sharing", "on");
  if (relief == Relief::bucket) overrides.emplace_back("storage.bucket", bucket_url());
  return base_settings(home_pcs, overrides);
}

// Each PC would draw the first weights itself, which takes seconds and no bandwidth. Here they all link to one file.
void give_first_weights(const Path& home, const PublicKey& project, const Path& weights) {
  const Path inputs = Home(home).cache_of(project) / "inputs";
  make_folder(inputs);
  std::filesystem::create_hard_link(weights, inputs / weights.filename());
}

}  // namespace

double speed_up_at_home(Relief relief, int rounds) {
  note(formatted("No GPU is used: a timer at {} tokens a second stands in for the card of each of {} PCs.",
                 with_commas(static_cast<int64_t>(timer_tokens_per_second)), home_pcs));
  note("Each PC's line has 10 Mbit/s up and 50 down, and the server's has 40 up and 200 down.");
  const ProjectSettings settings = settings_at_home(relief);
  const Schedule schedule = settings.method->schedule(settings);
  const int64_t steps = schedule.tokens() / (settings.recipe.rows_per_step * settings.model.context);
  at_least("optimiser steps of the whole project", static_cast<double>(steps), 2000);

  // Only the server uses this machine's disk, since each PC and the store would have one of its own.
  const ScratchFolder disk;
  const ScratchFolder memory("/dev/shm");
  const Path folder = disk.path() / "project";
  const Path log = memory.path() / "spans";
  const int last_round = rounds + 1;
  make_base_project(folder, settings, last_round);
  qputenv(timer_log_variable, log.c_str());
  const Hash first_weights = ProjectFolder(folder).data().first_weights;
  const Path weights = memory.path() / first_weights.hex();
  std::filesystem::copy_file(ProjectFolder::blobs_in(folder).path_of(first_weights), weights);

  ShapedNetwork network;
  const std::unique_ptr<ChildProcess> store = relief == Relief::bucket ? start_store(memory.path() / "store") : nullptr;
  std::unique_ptr<HostedProject> host;
  network.add_host(40, 200, [&](const std::string& address) {
    host =
        std::make_unique<HostedProject>(ProjectFolder(folder), HostOptions{.server = {.host = address}}, log_nowhere);
  });
  // The volunteers are past probation, as most of a lasting crowd is. One unit in 16 is still audited.
  const Invite invite = Administration(folder).create_invite({.trusted = true}, host->invite().origin).invite;
  SharedSnapshots snapshots;
  std::list<FakePc> pcs;
  std::list<Volunteer> volunteers;
  for (int pc = 0; pc < home_pcs; ++pc) {
    VolunteerOptions options{.home = memory.path() / std::to_string(pc),
                             .overrides = {.pace = 1},
                             .edges = with_timers(pcs.emplace_back(1).edges())};
    options.edges.compute_snapshot = std::bind_front(&SharedSnapshots::get, &snapshots);
    network.add_host(10, 50, [&](const std::string&) { volunteers.emplace_back(options); });
    volunteers.back().change_preferences([&](Preferences& preferences) {
      preferences.download_from_peers = relief == Relief::sharing;
      preferences.share_with_peers = relief == Relief::sharing && pc < sharing_pcs;
    });
    give_first_weights(options.home, invite.project_key, weights);
  }
  const double joined = machine_seconds();
  for (Volunteer& volunteer : volunteers) volunteer.join(invite);

  std::vector<ProjectStatus> statuses;
  const std::vector<double> starts = round_starts(
      wait_for_round(log, last_round, volunteers.front(), [&] { statuses.push_back(host->service().status()); }));
  const int opening_rounds = std::min(untypical_rounds, rounds - 1);
  const int measured_rounds = rounds - opening_rounds;
  const ProjectStatus& before = statuses.at(opening_rounds);
  const ProjectStatus& after = statuses.back();
  require(after.round == rounds && after.rejected == 0, "every round is aggregated, and no result is refused");
  const double measured_seconds = starts.at(rounds) - starts.at(opening_rounds);
  const double tokens_per_second = static_cast<double>(after.tokens - before.tokens) / measured_seconds;
  const double seconds =
      starts.at(opening_rounds) - joined + (static_cast<double>(schedule.tokens() - before.tokens) / tokens_per_second);
  note(formatted("A round takes {:.0f} s, in which the server sends {} of blobs itself.",
                 measured_seconds / measured_rounds,
                 as_size((after.bytes_down - before.bytes_down) / measured_rounds)));

  const Duration plan = estimate_duration(settings, {.card_tokens_per_second = timer_tokens_per_second});
  const double planned = plan.crowd_seconds - plan.probation_seconds;
  at_most("the plan's error in percent", 100 * std::abs((planned / seconds) - 1), 20,
          formatted(" (planned: {:.0f} s; by the measured rounds: {:.0f} s)", planned, seconds));
  return plan.alone_seconds / seconds;
}

}  // namespace lullwork
