#include "core/owner/create/duration.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/architecture/model_layout.h"
#include "core/owner/create/rollout_duration.h"
#include "core/protocol/messages/piece_messages.h"

namespace lullwork {
namespace {

// The bandwidths are in bytes a second. The headers of TCP, IP and TLS take 5% of each.
constexpr double bytes_per_mbit = 0.95e6 / 8;
constexpr double volunteer_uplink = 10 * bytes_per_mbit;
constexpr double volunteer_downlink = 50 * bytes_per_mbit;
// A home connection downloads several times as fast as it uploads.
constexpr double downlink_ratio = 5;
// If the owner allows sharing, one volunteer in three shares, and peers keep this much of their uplinks busy.
constexpr double sharing_volunteers = 1.0 / 3;
constexpr double peer_efficiency = 0.85;

// These are the times that two server cores take for each weight: to take the outer step, and to add one delta.
constexpr double outer_step_seconds = 40e-9;
constexpr double add_delta_seconds = 1e-9;
// A trial computes 4,096 tokens at 200 GFLOP/s, and lasts five seconds at most.
constexpr double trial_seconds_per_weight = 4096 * 2 / 200e9;
constexpr double max_trial_seconds = 5;
// A volunteer applies an update and checks the result at this many bytes of weights a second.
constexpr double apply_bytes_per_second = 500e6;
// A draft can begin once this part of each delta has arrived, since the embedding comes first and is large.
constexpr double draft_lead = 0.25;

// Adds up the time that each part of the system costs.
using TimeByCause = std::map<Bottleneck, double>;

struct Wait {
  double seconds = 0;
  Bottleneck cause = Bottleneck::cards;

  bool operator<(const Wait& other) const { return seconds < other.seconds; }
};

struct Network {
  double devices = 0;
  double uplink = 0;
  double downlink = 0;
  bool has_bucket = false;
  // All peers together send this many bytes a second.
  double peers = 0;

  // Each device uploads this many bytes.
  Wait upload(double bytes) const {
    return std::max(Wait{bytes / volunteer_uplink, Bottleneck::volunteer_links},
                    Wait{devices * bytes / downlink, Bottleneck::owner_downlink});
  }
  // Returns what the owner sends so that every device gets the same bytes.
  double sent_for(double bytes) const {
    return has_bucket ? bytes : std::max(bytes, devices * bytes * uplink / (uplink + peers));
  }
  Wait download(double bytes) const {
    return std::max(Wait{bytes / volunteer_downlink, Bottleneck::volunteer_links},
                    Wait{sent_for(bytes) / uplink, Bottleneck::owner_uplink});
  }
};

Network network_of(const ProjectSettings& settings, int64_t devices) {
  Network network{static_cast<double>(devices), settings.uplink_mbit * bytes_per_mbit};
  network.downlink =
      settings.downlink_mbit > 0 ? settings.downlink_mbit * bytes_per_mbit : downlink_ratio * network.uplink;
  network.has_bucket = !settings.bucket.url.empty();
  if (settings.allows_peers)
    network.peers = std::floor((network.devices + 1) * sharing_volunteers) * volunteer_uplink * peer_efficiency;
  return network;
}

double seconds_alone(const Workload& workload, const PlanFacts& facts, int64_t tokens) {
  return facts.card_tokens_per_second > 0 ? static_cast<double>(tokens) / facts.card_tokens_per_second
                                          : working_seconds(workload, tokens);
}

// Volunteers draw a preset's first weights themselves, and take a public model from the hub.
int64_t first_bytes_from_owner(const ProjectSettings& settings, const PlanFacts& facts, const WorkloadSizes& sizes) {
  const ModelShape& model = settings.model;
  const int64_t all = sizes.base + sizes.held;
  if (settings.method->preparation().stages > 0 || model.adapter.quantised_base) return all;
  if (settings.base_model.empty()) return all >= min_drawn_bytes ? 0 : all;
  return all - (facts.on_hub ? (model.has_adapter() ? sizes.base : sizes.snapshot) : 0);
}

double server_seconds(const ProjectSettings& settings, double deltas) {
  const auto trained = static_cast<double>(element_count(trained_layout(settings.model)));
  const auto active = static_cast<double>(active_weights(settings.model));
  const double trial = settings.trust.checks ? std::min(max_trial_seconds, active * trial_seconds_per_weight) : 0;
  return (trained * (outer_step_seconds + (deltas * add_delta_seconds))) + trial;
}

// Adds the time from the end of a round's training to the start of the next round's.
void add_exchange(TimeByCause& times, const Network& network, Wait upload, Wait download, double server, bool drafts) {
  times[upload.cause] += upload.seconds;
  if (!drafts) {
    times[download.cause] += download.seconds;
    times[Bottleneck::server] += server;
    return;
  }
  // The draft travels during most of the upload, but the peers join in only once their own deltas have gone.
  const double owner_share = network.has_bucket ? 1 : network.uplink / (network.uplink + network.peers);
  download.seconds -= (1 - draft_lead) * upload.seconds * owner_share;
  const Wait rest = std::max(download, Wait{server, Bottleneck::server});
  times[rest.cause] += rest.seconds;
}

}  // namespace

double round_seconds_alone(const ProjectSettings& settings, const PlanFacts& facts) {
  const Schedule schedule = settings.method->schedule(settings);
  return seconds_alone(settings.method->workload(settings, facts.model_bytes), facts,
                       schedule.steps_in(0) * settings.recipe.rows_per_step * settings.model.context);
}

Duration estimate_duration(const ProjectSettings& settings, const PlanFacts& facts) {
  const MethodSpec& method = *settings.method;
  const Workload workload = method.workload(settings, facts.model_bytes);
  const WorkloadSizes sizes = sizes_of(workload);
  if (workload.generates) {
    const Network line = network_of(settings, settings.volunteers);
    // A bucket takes all but one copy of each download off the owner's uplink.
    const double uplink = line.uplink * line.devices / line.sent_for(1);
    return estimate_rollout_duration(
        settings, facts, static_cast<double>(first_bytes_from_owner(settings, facts, sizes)), uplink, line.downlink);
  }
  const Schedule schedule = method.schedule(settings);
  const auto rounds = static_cast<double>(schedule.rounds());

  const int64_t width = std::min(settings.width(), workload.volunteers);
  Duration duration{.devices = width, .alone_seconds = seconds_alone(workload, facts, schedule.tokens())};
  auto units = static_cast<double>(workload.volunteers);
  if (const double shortest = settings.recipe.min_unit_seconds; shortest > 0) {
    units = std::clamp(std::round(round_seconds_alone(settings, facts) / shortest), 1.0, units);
    duration.devices = std::llround(units);
  }
  const Network network = network_of(settings, duration.devices);
  const double units_each = units / network.devices;
  const auto result = static_cast<double>(sizes.result) * units_each;
  const auto update = static_cast<double>(workload.rounds_in_unit * sizes.update) * units_each;
  // Only one device reads a shard, so neither a bucket nor peers spare the owner these bytes.
  const auto shards = static_cast<double>((sizes.unit_shards + sizes.messages) * workload.volunteers);

  // The rest is for one round. An audit takes a device out of a round, and its rows go to devices that have not
  // prefetched them.
  const double audited = settings.trust.checks && duration.devices > 1 ? settings.trust.audit_share : 0;
  const double training = duration.alone_seconds / rounds / network.devices;
  const Wait upload = network.upload(result);
  const Wait download = network.download(update);
  const double shard_seconds = shards / network.uplink;
  const double pauses = static_cast<double>(workload.rounds_in_unit * method.server_costs(settings).pauses_in_round);
  TimeByCause times = {{Bottleneck::cards, training * (1 + audited)},
                       {Bottleneck::server, pauses * assumed_pause_seconds}};
  times[Bottleneck::cards] += static_cast<double>(sizes.held) / apply_bytes_per_second;
  times[Bottleneck::owner_uplink] = std::max(2 * audited * shard_seconds, shard_seconds - (training / 2));
  const bool drafts = method.traits().averages_deltas && sizes.update >= min_pieced_bytes;
  add_exchange(times, network, upload, download, server_seconds(settings, units), drafts);

  const auto first = static_cast<double>(first_bytes_from_owner(settings, facts, sizes));
  const auto from_anywhere = static_cast<double>(facts.on_hub ? facts.model_bytes : 0);
  const Wait start =
      std::max(network.download(first), {from_anywhere / volunteer_downlink, Bottleneck::volunteer_links});
  duration.first_download_seconds = start.seconds + shard_seconds;
  // While newcomers are on probation, half of them repeat the others' units. One twin serves both.
  if (audited > 0)
    duration.probation_seconds = std::min(rounds, static_cast<double>(settings.trust.probation_units)) * training;
  for (auto& [cause, seconds] : times) seconds *= rounds;
  times[start.cause] += duration.first_download_seconds;
  times[Bottleneck::cards] += duration.probation_seconds;

  for (const auto& [cause, seconds] : times) duration.crowd_seconds += seconds;
  duration.bottleneck = std::ranges::max_element(times, {}, &TimeByCause::value_type::second)->first;
  duration.transfer_seconds = start.seconds + (rounds * (upload.seconds + download.seconds + shard_seconds));
  // Devices that are slower than these cards would all take part, so the traffic is that of the whole width.
  const Network widest = network_of(settings, width);
  duration.owner_sent_bytes = std::llround(widest.sent_for(first) + (rounds * (widest.sent_for(update) + shards)));
  duration.owner_received_bytes = std::llround(rounds * result * widest.devices);
  return duration;
}

}  // namespace lullwork
