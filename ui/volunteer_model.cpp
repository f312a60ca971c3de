#include "ui/volunteer_model.h"

#include <algorithm>

#include "core/base/clock.h"
#include "core/volunteer/history.h"
#include "core/volunteer/home.h"
#include "core/volunteer/project_client.h"

namespace lullwork {
namespace {

// The project is asked for its status after each of this PC's units, and otherwise this seldom.
constexpr double refresh_seconds = 30;

}  // namespace

VolunteerModel::VolunteerModel(AgentOptions defaults, const std::string& wanted_device)
    : options_(std::move(defaults)) {
  options_.on_status = [this](const AgentStatus& status) { post([this, status] { state_.agent = status; }); };
  options_.on_history_changed = [this] {
    project_is_stale_ = true;
    post([this] { emit history_changed(); });
  };
  detector_ = std::jthread([this, wanted_device] { detect(wanted_device); });
}

void VolunteerModel::post(std::function<void()> change) {
  QMetaObject::invokeMethod(
      this,
      [this, apply = std::move(change)] {
        apply();
        start_if_ready();
        emit changed();
      },
      Qt::QueuedConnection);
}

void VolunteerModel::detect(const std::string& wanted_device) {
  std::vector<DeviceInfo> devices = describe_devices({}, false);
  std::string chosen = "cpu";
  std::string problem;
  try {
    devices = detect_devices();
    chosen = lullwork::choose_device(devices, wanted_device).id;
  } catch (const std::exception& error) {
    problem = error.what();
  }
  post([=, this] {
    state_.devices = devices;
    state_.device_id = chosen;
    if (problem.empty()) return;
    state_.problem = problem;
    start_wanted_ = false;
  });
}

void VolunteerModel::join(const std::string& link) {
  if (state_.phase == Phase::working || state_.phase == Phase::pausing) return;
  try {
    options_.invite = parse_invite(link);
    state_.phase = Phase::joining;
    state_.project.reset();
    state_.problem.clear();
    watcher_ = std::jthread([this, invite = options_.invite](const std::stop_token& stop) { watch(invite, stop); });
  } catch (const Error& error) {
    state_.problem = error.what();
  }
  start_wanted_ = false;
  emit changed();
}

void VolunteerModel::watch(const Invite& invite, const std::stop_token& stop) {
  for (bool finished = false; !finished && !stop.stop_requested();) {
    try {
      const ProjectStatus status = ProjectClient(invite, options_.make_transport, stop).status();
      finished = status.finished();
      // A result that was paused in mid-upload still earns, so Start must stay within reach.
      const bool nothing_left =
          finished && History(Home(options_.home).history_file()).awaiting_receipt(invite.project_key).empty();
      // By the time that this arrives, the user may have joined another project.
      post([=, this] {
        if (invite.link() == options_.invite.link()) show_project(status, nothing_left);
      });
    } catch (const Stopped&) {
      return;
    } catch (const std::exception& error) {
      post([this, invite, problem = std::string(error.what())] {
        if (invite.link() != options_.invite.link() || state_.project) return;
        state_.phase = Phase::no_project;
        state_.problem = problem;
      });
    }
    const Stopwatch since;
    while (sleep_for(1, stop) && !project_is_stale_.exchange(false) && since.seconds() < refresh_seconds) {
    }
  }
}

void VolunteerModel::show_project(const ProjectStatus& status, bool nothing_left) {
  if (!state_.project) {
    state_.phase = Phase::paused;
    state_.problem.clear();
  }
  state_.project = status;
  if (nothing_left && state_.phase == Phase::paused) state_.phase = Phase::finished;
}

void VolunteerModel::choose_device(const std::string& id) {
  state_.device_id = id;
  emit changed();
}

void VolunteerModel::start() {
  start_wanted_ = true;
  start_if_ready();
  emit changed();
}

void VolunteerModel::start_if_ready() {
  const auto device = std::ranges::find(state_.devices, state_.device_id, &DeviceInfo::id);
  if (!start_wanted_ || state_.phase != Phase::paused || device == state_.devices.end()) return;
  start_wanted_ = false;
  state_.phase = Phase::working;
  state_.problem.clear();
  state_.agent = {};
  AgentOptions options = options_;
  options.device = *device;
  agent_ = std::jthread([this, options](const std::stop_token& stop) { work(options, stop); });
}

void VolunteerModel::work(const AgentOptions& options, const std::stop_token& stop) {
  bool finished = false;
  std::string problem;
  try {
    finished = donate(options, stop);
  } catch (const std::exception& error) {
    problem = error.what();
  }
  project_is_stale_ = true;
  post([=, this] {
    state_.phase = finished ? Phase::finished : Phase::paused;
    state_.problem = problem;
    state_.agent = {};
  });
}

void VolunteerModel::pause() {
  start_wanted_ = false;
  if (state_.phase != Phase::working) return;
  state_.phase = Phase::pausing;
  agent_.request_stop();
  emit changed();
}

}  // namespace lullwork
