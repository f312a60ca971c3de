#include "core/volunteer/work/device_worker.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/base/process/this_process.h"

namespace lullwork {
namespace {

// This is longer than most waits between rounds, so that a busy project does not pay for a new trainer each time.
constexpr double max_trainer_idle_seconds = 90;
constexpr double max_idle_seconds = 10;
// The worker wakes when this much more GPU memory is free, since a project may have been waiting for it.
constexpr int64_t notable_bytes = 100'000'000;

// Stops the source when an activity is forbidden, and replaces a stopped source when the activity is allowed again.
void update_stop_source(std::stop_source& source, bool allowed) {
  if (!allowed) source.request_stop();
  if (allowed && source.stop_requested()) source = {};
}

}  // namespace

DeviceWorker::DeviceWorker(VolunteerContext& volunteer, const DeviceInfo& device)
    : device_{volunteer, device, DeviceTrainer(volunteer, device), [this] { return permit().decision.pace; },
              [this](const WorkStatus& status) {
                show(status);
                // Leaving one project must not wait for another's whole unit.
                close_retired_sessions();
              }},
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void DeviceWorker::apply(const PolicyDecision& decision, const DiskSpace& disk) {
  const std::scoped_lock lock(mutex_);
  if (thread_.get_stop_token().stop_requested()) return;
  if (!trained_project_.empty() && !decision.may_train_for(trained_project_)) {
    training_.request_stop();
    trained_project_ = {};
  }
  update_stop_source(training_, decision.may_train());
  update_stop_source(uploading_, decision.may_upload);
  if (decision.may_train() != decision_.may_train() || decision.may_lease != decision_.may_lease ||
      decision.only_for != decision_.only_for || decision.may_upload != decision_.may_upload ||
      decision.memory_budget > decision_.memory_budget + notable_bytes) {
    wake();
  }
  decision_ = decision;
  disk_ = disk;
}

void DeviceWorker::request_stop() {
  const std::scoped_lock lock(mutex_);
  thread_.request_stop();
  training_.request_stop();
  uploading_.request_stop();
}

WorkStatus DeviceWorker::status() const {
  const std::scoped_lock lock(mutex_);
  return status_;
}

Permit DeviceWorker::permit() const {
  const std::scoped_lock lock(mutex_);
  return {decision_, disk_, training_.get_token(), uploading_.get_token()};
}

std::optional<Permit> DeviceWorker::permit_to_train(const PublicKey& project) {
  const std::scoped_lock lock(mutex_);
  if (!decision_.may_train_for(project)) return std::nullopt;
  trained_project_ = project;
  return Permit{decision_, disk_, training_.get_token(), uploading_.get_token()};
}

std::string DeviceWorker::why_unfit_for(const PublicKey& project) const {
  const std::scoped_lock lock(mutex_);
  const auto found = unfit_projects_.find(project);
  return found == unfit_projects_.end() ? "" : found->second;
}

void DeviceWorker::update_unfit_projects(const Permit& permit) {
  // Whether a project fits does not depend on why the device is paused at this moment.
  Permit unpaused = permit;
  unpaused.decision.may_lease = true;
  std::map<PublicKey, std::string> unfit;
  for (const ProjectSession& session : sessions_) {
    if (session.can_work(unpaused) || session.can_deliver()) continue;
    const WorkStatus status = session.idle_status(permit);
    if (status.activity == Activity::paused && !status.sentence.empty())
      unfit[session.project().key()] = status.sentence;
  }
  std::unique_lock lock(mutex_);
  const bool changed = std::exchange(unfit_projects_, unfit) != unfit;
  lock.unlock();
  if (changed) device_.volunteer.options.on_change();
}

void DeviceWorker::show(const WorkStatus& status) {
  std::unique_lock lock(mutex_);
  if (status == status_) return;
  const bool gets_busy = status_.activity <= Activity::waiting && status.activity > Activity::waiting;
  status_ = status;
  lock.unlock();
  if (gets_busy) device_.volunteer.wake_supervisor.notify();
  device_.volunteer.options.on_change();
}

void DeviceWorker::run(const std::stop_token& stop) {
  const auto logging_errors = [&](const std::function<void()>& action) {
    try {
      action();
    } catch (const std::exception& error) {
      // Sessions handle their own failures, so this is a failure to recover, such as a history that cannot be written.
      device_.trainer.end();
      device_.volunteer.log(error.what());
      show({Activity::stuck, error.what()});
      wake_signal_.wait(max_idle_seconds, stop);
    }
  };
  while (!stop.stop_requested()) logging_errors([&] { step(stop); });
  // The trainer ends first, so that the user does not wait for the network to get the device back.
  device_.trainer.end();
  for (ProjectSession& session : sessions_) logging_errors([&] { session.leave(); });
}

void DeviceWorker::step(const std::stop_token& stop) {
  active_session_ = nullptr;
  const Permit now = permit();
  if (!now.decision.may_train() || device_.trainer.idle_seconds() > max_trainer_idle_seconds) free_memory();
  close_retired_sessions();
  open_sessions();
  for (ProjectSession& session : sessions_) session.clean_up();
  sessions_.remove_if([](const ProjectSession& session) { return session.is_unneeded(); });
  has_open_unit_ = std::ranges::any_of(sessions_, &ProjectSession::has_open_unit);
  update_unfit_projects(now);

  const auto ready = std::ranges::find_if(sessions_, &ProjectSession::can_deliver);
  if (ready != sessions_.end() && now.decision.may_upload) {
    active_session_ = &*ready;
    ready->deliver(now);
  } else if (!now.decision.may_train() || !work_for_next_project(now)) {
    idle(now, stop);
  }
}

void DeviceWorker::close_retired_sessions() {
  for (auto session = sessions_.begin(); session != sessions_.end();) {
    const auto current = session++;
    if (&*current == active_session_ || !current->project().retired().stop_requested()) continue;
    // The session is removed first, since whoever retired the project waits for it to go, even if leave() throws.
    std::list<ProjectSession> gone;
    gone.splice(gone.end(), sessions_, current);
    gone.front().leave();
  }
}

void DeviceWorker::open_sessions() {
  for (const SharedMembership& project : device_.volunteer.projects.all()) {
    const bool has_session = std::ranges::any_of(
        sessions_, [&](const ProjectSession& session) { return &session.project() == project.get(); });
    if (!has_session && device_.volunteer.options.overrides.allows_project(project->key()))
      sessions_.emplace_back(device_, project);
  }
}

bool DeviceWorker::work_for_next_project(const Permit& permit) {
  std::map<PublicKey, int64_t> able;
  std::optional<PublicKey> unfinished;
  auto allowed = sessions_ | std::views::filter([&](const ProjectSession& session) {
                   return permit.decision.may_train_for(session.project().key());
                 });
  const bool device_is_kept = std::ranges::any_of(allowed, &ProjectSession::keeps_device);
  for (const ProjectSession& session : allowed) {
    if (!session.can_work(permit) || (device_is_kept && !session.keeps_device())) continue;
    able[session.project().key()] = session.project().joined().share;
    if (session.has_open_unit()) unfinished = session.project().key();
  }
  if (able.empty()) return false;
  const PublicKey key = unfinished.value_or(scheduler_.next(able));
  ProjectSession& session =
      *std::ranges::find(sessions_, key, [](const ProjectSession& any) { return any.project().key(); });
  const std::optional<Permit> granted = permit_to_train(key);
  if (!granted || !session.can_work(*granted)) return true;
  active_session_ = &session;
  scheduler_.charge(key, session.work(*granted, std::ranges::count_if(allowed, &ProjectSession::is_wanted) > 1));
  holds_memory_ = true;
  return true;
}

void DeviceWorker::idle(const Permit& permit, const std::stop_token& stop) {
  WorkStatus status;
  double seconds = max_idle_seconds;
  for (const ProjectSession& session : sessions_) {
    const WorkStatus own = session.idle_status(permit);
    // A project that is paused while another may train has nothing to say about what the device is doing.
    const bool is_left_out = permit.decision.may_train() && !permit.decision.may_train_for(own.project);
    if (!own.project.empty() && !is_left_out && (status.project.empty() || own.activity > status.activity))
      status = own;
    seconds = std::min(seconds, session.seconds_until_due());
  }
  // This logs a reason such as a project that does not fit the card. The supervisor logs the policy's own reasons.
  const bool unable = permit.decision.may_train() && status.activity == Activity::paused && !status.sentence.empty();
  if (!std::exchange(unable_, unable) && unable)
    device_.volunteer.log(std::string(trimmed(status.sentence + " " + status.details)));
  show(status);
  wake_signal_.wait(seconds, stop);
}

void DeviceWorker::free_memory() {
  device_.trainer.end();
  if (!std::exchange(holds_memory_, false)) return;
  for (ProjectSession& session : sessions_) session.free_memory();
  give_back_free_memory();
}

}  // namespace lullwork
