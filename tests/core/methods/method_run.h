// A MethodRun carries out a method's decisions with no server, and with a stand-in for the owner's trainer.
#pragma once

#include <deque>
#include <set>

#include "core/base/error.h"
#include "core/methods/catalogue.h"

namespace lullwork {

inline Hash hash_of(int64_t number) { return Hash(formatted("{:064x}", number)); }
inline int64_t number_in(const Hash& hash) { return std::stoll(hash.hex(), nullptr, 16); }

// Each entry is the key of one of a method's own settings, and its value.
using MethodSettings = std::map<std::string, std::string>;

inline AnyMethodSpec method_with(const std::string& name, const MethodSettings& settings = {}) {
  AnyMethodSpec spec = find_method(name);
  for (const auto& [key, value] : settings) find_setting(spec->settings(), key).set_from_text(value);
  return spec;
}

struct MethodRun {
  MethodRun(std::unique_ptr<Method> made, std::function<double(const EvaluateJob&)> loss)
      : method(std::move(made)), loss_of(std::move(loss)) {
    tell(Started{});
  }

  Decision tell(const Event& event) {
    Decision decision = method->decide(state, event, now);
    state = decision.state;
    jobs.insert(jobs.end(), decision.jobs.begin(), decision.jobs.end());
    for (const NewHead& head : decision.heads) retired.erase(heads[head.line] = head.weights);
    retired.insert(decision.retired.begin(), decision.retired.end());
    kept.insert(decision.kept.begin(), decision.kept.end());
    for (const Hash& hash : decision.released) {
      if (!kept.contains(hash)) fail("{} was released, and not kept.", hash);
      kept.erase(kept.find(hash));
    }
    suspects.insert(decision.suspects.begin(), decision.suspects.end());
    for (const Measurement& measurement : decision.measurements)
      (measurement.on_all_rows ? full : curve.emplace_back()) = measurement.point;
    if (decision.progress) progress = *decision.progress;
    if (!decision.offer) return decision;
    for (const Hash& hash : input_blobs(decision.offer->job)) {
      if (retired.contains(hash)) fail("A unit needs {}, which is retired.", hash);
    }
    offers[last_unit] = *decision.offer;
    return decision;
  }

  Decision ask(const std::string& device, double speed = 1000) {
    return tell(WorkWanted{.unit = ++last_unit, .speed = speed, .device = device});
  }
  // Returns the id of the unit that the device gets, or zero if it gets none.
  int64_t lease(const std::string& device) { return ask(device).offer ? last_unit : 0; }

  void run_one_job() {
    const OwnerJob work = jobs.front();
    jobs.pop_front();
    OwnerJobDone done{.tag = work.tag};
    if (const auto* evaluate = std::get_if<EvaluateJob>(&work.job)) {
      done.scores["loss"] = loss_of(*evaluate);
    } else if (!std::holds_alternative<GenerateJob>(work.job)) {
      done.blobs = {{"weights", hash_of(made_blobs += 2)}, {"update", hash_of(made_blobs + 1)}};
      if (const auto* step = std::get_if<StepJob>(&work.job)) {
        for (int64_t part = 1; part < std::ssize(step->parts); ++part)
          done.blobs[part_name("weights", part)] = hash_of(made_blobs += 2);
      }
      makers[done.blobs.at("weights")] = work.job;
    }
    tell(done);
  }
  void run_jobs() {
    while (!jobs.empty()) run_one_job();
  }

  ProjectStatus status() const {
    ProjectStatus described;
    method->describe(state, described);
    return described;
  }

  std::unique_ptr<Method> method;
  std::function<double(const EvaluateJob&)> loss_of;
  std::string state;
  double now = 0;
  int64_t last_unit = 0;
  int64_t made_blobs = 1'000'000;
  std::deque<OwnerJob> jobs;
  std::map<int64_t, Offer> offers;
  // This has the job that made each snapshot.
  std::map<Hash, Job> makers;
  std::map<std::string, Hash> heads;
  std::set<Hash> retired;
  std::multiset<Hash> kept;
  std::map<int64_t, std::string> suspects;
  std::vector<LossPoint> curve;
  LossPoint full;
  Progress progress;
};

}  // namespace lullwork
