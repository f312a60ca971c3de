#include "tests/bench/rollouts/native/timer_device.h"

#include <algorithm>
#include <iostream>

#include "core/base/random.h"
#include "core/tensors/codecs/delta_codec.h"
#include "core/tensors/files/rollouts.h"
#include "core/volunteer/projects/project_client.h"

namespace lullwork {
namespace {

// A real device loads the model anew for each unit, which does not count as work.
constexpr double loading_seconds = 2;

// Each answer has from 100 to 300 random tokens, and ends with the right number or a wrong one. A third of the
// prompts are too hard, so that their answers all get the same reward.
Rollouts made_up_rollouts(const RolloutJob& job, const Tokenizer& tokenizer) {
  const std::array endings = {tokenizer.encode("\n#### 3"), tokenizer.encode("\n#### 7")};
  Rollouts result;
  for (int64_t number = job.first_number; number < job.first_number + row_count(job.prompts); ++number) {
    Random random(number);
    RolloutGroup& group = result.groups.emplace_back(RolloutGroup{number});
    for (int64_t index = 0; index < job.samples; ++index) {
      Rollout& rollout = group.rollouts.emplace_back(Rollout{index, std::vector<uint32_t>(100 + random.below(200))});
      for (uint32_t& id : rollout.ids) id = static_cast<uint32_t>(100 + random.below(20'000));
      std::ranges::copy(endings.at(number % 3 == 0 ? 0 : random.below(2)), std::back_inserter(rollout.ids));
      rollout.ids.push_back(job.stop.at(0));
      rollout.log_probs.assign(rollout.ids.size(), -1);
    }
  }
  return result;
}

// The delta differs from every other unit's, and is the same for a twin.
std::string made_up_policy_delta(const PolicyGradientJob& job) {
  // In bf16, these are about -3e-5, -1e-5, 1e-5 and 3e-5.
  constexpr std::array<uint16_t, 4> levels = {0xB7FC, 0xB728, 0x3728, 0x37FC};
  const Layout layout = trained_layout(job.model.shape);
  Random random(job.seed);
  return write_delta(layout, [&](const std::string& name) {
    CodedTensor coded(element_count(layout.at(name)));
    for (size_t i = 0; i < coded.codebooks.size(); ++i) coded.codebooks[i] = levels[i % 4];
    for (uint8_t& byte : coded.codes) byte = static_cast<uint8_t>(random.next());
    return coded;
  });
}

class TimerDevice {
 public:
  TimerDevice(const Invite& invite, const Tokenizer& tokenizer, const Path& scratch, CrowdTimes& times,
              const std::stop_token& stop)
      : invite_(invite),
        tokenizer_(tokenizer),
        times_(times),
        stop_(stop),
        cache_(scratch),
        client_(invite, curl_transport, stop) {}

  void work_once() {
    const Assignment assignment = client_.lease(key_, {"gpu", timer_generating_speed, 20});
    if (!assignment.unit) {
      sleep_for(std::max(1.0, assignment.ask_again_seconds), stop_);
      return;
    }
    const Unit& unit = *assignment.unit;
    fetch_inputs(unit, assignment.manifest);
    sleep_for(loading_seconds, stop_);
    const JobOutput output = compute(unit);
    Result result{.unit = unit.id, .scores = output.scores};
    for (const auto& [name, bytes] : output.blobs) result.blobs[name] = cache_.add(bytes);
    client_.deliver(key_, sign(key_, invite_.project_key, result), cache_, {});
    cache_.keep_only({});
  }

 private:
  // The device downloads each update once, when a unit first needs the weights that it leads to.
  void fetch_inputs(const Unit& unit, const Manifest& manifest) {
    const ModelRef model = profile_of(unit.job).model;
    const std::vector<ChainLink>& chain = manifest.lines.at(0).chain;
    const auto last = std::ranges::find(chain, model.weights, &ChainLink::to);
    for (auto link = chain.begin(); last != chain.end() && link <= last; ++link) {
      if (applied_updates_.contains(link->update.hash)) continue;
      client_.download(link->update, cache_, {});
      applied_updates_.insert(link->update.hash);
    }
    for (const BlobRef& blob : unit.inputs) {
      if (blob.hash != model.weights && std::ranges::count(model.base, blob.hash) == 0)
        client_.download(blob, cache_, {});
    }
  }

  // Each heartbeat opens a connection of its own, as a real volunteer's does.
  void spend(double seconds, const Unit& unit, std::atomic<double>& total) {
    const Stopwatch watch;
    for (int64_t beat = 1;
         sleep_for(std::min(seconds - watch.seconds(), unit.lease_seconds / 4), stop_) && watch.seconds() < seconds;
         ++beat) {
      try {
        ProjectClient(invite_, curl_transport, stop_).report(key_, {unit.id, beat});
      } catch (const Stopped&) {
        break;
      } catch (const Error&) {
        ++times_.errors;
      }
    }
    total += std::min(seconds, watch.seconds());
    if (stop_.stop_requested()) throw Stopped();
  }

  JobOutput compute(const Unit& unit) {
    const auto tokens = static_cast<double>(unit.tokens);
    if (const auto* const job = std::get_if<VerifyJob>(&unit.job)) {
      spend(tokens / timer_verifying_speed, unit, times_.verifying);
      times_.verified_tokens += unit.tokens;
      return {.scores =
                  VerifyJob::scores_for(std::vector<RolloutDeviation>(job->rollouts.blobs.size(), {.tokens = 1}), {})};
    }
    if (const auto* const job = std::get_if<PolicyGradientJob>(&unit.job)) {
      spend(tokens / timer_training_speed, unit, times_.training);
      return {.blobs = {{"delta", made_up_policy_delta(*job)}}};
    }
    spend(tokens / timer_generating_speed, unit, times_.generating);
    times_.generated_tokens += unit.tokens;
    return {.blobs = {{"rollouts", encode_rollouts(made_up_rollouts(std::get<RolloutJob>(unit.job), tokenizer_))}}};
  }

  const Invite& invite_;
  const Tokenizer& tokenizer_;
  CrowdTimes& times_;
  std::stop_token stop_;
  BlobFolder cache_;
  SigningKey key_ = SigningKey::generate();
  ProjectClient client_;
  std::set<Hash> applied_updates_;
};

}  // namespace

void run_timer_device(const Invite& invite, const Tokenizer& tokenizer, const Path& scratch, CrowdTimes& times,
                      const std::stop_token& stop) {
  const Stopwatch online;
  TimerDevice device(invite, tokenizer, scratch, times, stop);
  while (!stop.stop_requested()) {
    try {
      device.work_once();
    } catch (const Stopped&) {
      break;
    } catch (const Error& error) {
      if (times.errors++ < 5) std::cerr << error.what() << '\n';
      sleep_for(5, stop);
    }
  }
  times.online += online.seconds();
}

}  // namespace lullwork
