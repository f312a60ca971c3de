#include "core/volunteer/work/device_worker.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/base/process/this_process.h"

namespace lullwork {
namespace {

// Longer than most waits between rounds, so that a busy project does not pay for a new trainer each time.
constexpr double unused_trainer_seconds = 90;
constexpr double longest_rest_seconds = 10;
// So much more free GPU memory may be what a project was waiting for.
constexpr int64_t notable_bytes = 100'000'000;

void follow(std::stop_source& source, bool allowed) {
  if (!allowed) source.request_stop();
  if (allowed && source.stop_requested()) source = {};
}

}  // namespace

DeviceWorker::DeviceWorker(VolunteerContext& workshop, const DeviceInfo& device)
    : bench_{workshop, device, TrainerSlot(workshop, device), [this] { return permit().verdict.pace; },
             [this](const WorkStatus& status) {
               show(status);
               // Leaving one project must not wait for another's whole unit.
               drop_retired_seats();
             }},
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void DeviceWorker::obey(const Verdict& verdict, const DiskSpace& disk) {
  const std::scoped_lock lock(mutex_);
  if (thread_.get_stop_token().stop_requested()) return;
  if (!trained_project_.empty() && !verdict.may_train_for(trained_project_)) {
    training_.request_stop();
    trained_project_.clear();
  }
  follow(training_, verdict.may_train());
  follow(uploading_, verdict.may_upload);
  if (verdict.may_train() != verdict_.may_train() || verdict.may_lease != verdict_.may_lease ||
      verdict.only_for != verdict_.only_for || verdict.may_upload != verdict_.may_upload ||
      verdict.memory_budget > verdict_.memory_budget + notable_bytes) {
    wake();
  }
  verdict_ = verdict;
  disk_ = disk;
}

void DeviceWorker::ask_to_leave() {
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
  return {verdict_, disk_, training_.get_token(), uploading_.get_token()};
}

std::optional<Permit> DeviceWorker::permit_to_train(const std::string& project) {
  const std::scoped_lock lock(mutex_);
  if (!verdict_.may_train_for(project)) return std::nullopt;
  trained_project_ = project;
  return Permit{verdict_, disk_, training_.get_token(), uploading_.get_token()};
}

std::string DeviceWorker::why_unfit_for(const std::string& project) const {
  const std::scoped_lock lock(mutex_);
  const auto found = unfit_projects_.find(project);
  return found == unfit_projects_.end() ? "" : found->second;
}

void DeviceWorker::note_unfit_projects(const Permit& permit) {
  // A project fits or does not, whatever holds the device at this moment.
  Permit unheld = permit;
  unheld.verdict.may_lease = true;
  std::map<std::string, std::string> unfit;
  for (const ProjectSession& seat : seats_) {
    if (seat.can_work(unheld) || seat.can_deliver()) continue;
    const WorkStatus idle = seat.idle_status(permit);
    if (idle.activity == Activity::held && !idle.sentence.empty()) unfit[seat.project().key()] = idle.sentence;
  }
  std::unique_lock lock(mutex_);
  const bool changed = std::exchange(unfit_projects_, unfit) != unfit;
  lock.unlock();
  if (changed) bench_.workshop.options.on_change();
}

void DeviceWorker::show(const WorkStatus& status) {
  std::unique_lock lock(mutex_);
  if (status == status_) return;
  const bool gets_busy = status_.activity <= Activity::waiting && status.activity > Activity::waiting;
  status_ = status;
  lock.unlock();
  if (gets_busy) bench_.workshop.look_again.ring();
  bench_.workshop.options.on_change();
}

void DeviceWorker::run(const std::stop_token& stop) {
  const auto logging_errors = [&](const std::function<void()>& action) {
    try {
      action();
    } catch (const std::exception& error) {
      // Such as a history that cannot be written.
      bench_.trainer.end();
      bench_.workshop.log(error.what());
      show({Activity::stuck, error.what()});
      bell_.wait(longest_rest_seconds, stop);
    }
  };
  while (!stop.stop_requested()) logging_errors([&] { take_turn(stop); });
  // The device comes first: the gamer should not wait for the network to get it back.
  bench_.trainer.end();
  for (ProjectSession& seat : seats_) logging_errors([&] { seat.leave(); });
}

void DeviceWorker::take_turn(const std::stop_token& stop) {
  acting_ = nullptr;
  const Permit now = permit();
  if (!now.verdict.may_train() || bench_.trainer.unused_seconds() > unused_trainer_seconds) free_memory();
  drop_retired_seats();
  seat_projects();
  for (ProjectSession& seat : seats_) seat.tidy();
  seats_.remove_if([](const ProjectSession& seat) { return seat.is_spare(); });
  has_open_unit_ = std::ranges::any_of(seats_, &ProjectSession::has_open_unit);
  note_unfit_projects(now);

  const auto ready = std::ranges::find_if(seats_, &ProjectSession::can_deliver);
  if (ready != seats_.end() && now.verdict.may_upload) {
    acting_ = &*ready;
    ready->deliver(now);
  } else if (!now.verdict.may_train() || !work_for_next_project(now)) {
    rest(now, stop);
  }
}

void DeviceWorker::drop_retired_seats() {
  for (auto seat = seats_.begin(); seat != seats_.end();) {
    const auto current = seat++;
    if (&*current == acting_ || !current->project().retired().stop_requested()) continue;
    // Taken out first, since whoever retired the project waits for the seat to go, even if leaving fails.
    std::list<ProjectSession> gone;
    gone.splice(gone.end(), seats_, current);
    gone.front().leave();
  }
}

void DeviceWorker::seat_projects() {
  const std::string& only = bench_.workshop.options.overrides.only_project;
  for (const SharedMembership& project : bench_.workshop.projects.all()) {
    const bool seated = std::ranges::any_of(seats_, [&](const ProjectSession& seat) { return &seat.project() == project.get(); });
    if (!seated && (only.empty() || only == project->key())) seats_.emplace_back(bench_, project);
  }
}

bool DeviceWorker::work_for_next_project(const Permit& permit) {
  std::map<std::string, int64_t> able;
  std::optional<std::string> unfinished;
  auto allowed =
      seats_ | std::views::filter([&](const ProjectSession& seat) { return permit.verdict.may_train_for(seat.project().key()); });
  const bool turn_is_kept = std::ranges::any_of(allowed, &ProjectSession::keeps_the_turn);
  for (const ProjectSession& seat : allowed) {
    if (!seat.can_work(permit) || (turn_is_kept && !seat.keeps_the_turn())) continue;
    able[seat.project().key()] = seat.project().joined().share;
    if (seat.has_open_unit()) unfinished = seat.project().key();
  }
  if (able.empty()) return false;
  const std::string key = unfinished.value_or(shares_.next(able));
  ProjectSession& seat = *std::ranges::find(seats_, key, [](const ProjectSession& any) { return any.project().key(); });
  const std::optional<Permit> granted = permit_to_train(key);
  if (!granted || !seat.can_work(*granted)) return true;
  acting_ = &seat;
  shares_.charge(key, seat.work(*granted, std::ranges::count_if(allowed, &ProjectSession::is_wanted) > 1));
  holds_memory_ = true;
  return true;
}

void DeviceWorker::rest(const Permit& permit, const std::stop_token& stop) {
  WorkStatus status;
  double seconds = longest_rest_seconds;
  for (const ProjectSession& seat : seats_) {
    const WorkStatus idle = seat.idle_status(permit);
    // A project that is held while another may train has nothing to say about what the device is doing.
    const bool is_left_out = permit.verdict.may_train() && !permit.verdict.may_train_for(idle.project);
    if (!idle.project.empty() && !is_left_out && (status.project.empty() || idle.activity > status.activity))
      status = idle;
    seconds = std::min(seconds, seat.seconds_until_due());
  }
  // Such as a project that does not fit the card. The supervisor logs the policy's own reasons.
  const bool unable = permit.verdict.may_train() && status.activity == Activity::held && !status.sentence.empty();
  if (!std::exchange(unable_, unable) && unable) bench_.workshop.log(status.sentence);
  show(status);
  bell_.wait(seconds, stop);
}

void DeviceWorker::free_memory() {
  bench_.trainer.end();
  if (!std::exchange(holds_memory_, false)) return;
  for (ProjectSession& seat : seats_) seat.free_memory();
  give_back_free_memory();
}

}  // namespace lullwork
