// What the window shows, kept up to date from threads that run the agent and watch the project.
#pragma once

#include <QObject>
#include <atomic>
#include <thread>

#include "core/protocol/project_messages.h"
#include "core/volunteer/agent.h"

namespace lullwork {

class VolunteerModel : public QObject {
  Q_OBJECT

 public:
  enum class Phase : uint8_t { no_project, joining, paused, working, pausing, finished };

  struct State {
    Phase phase = Phase::no_project;
    // Empty until they are detected.
    std::vector<DeviceInfo> devices;
    std::string device_id;
    std::optional<ProjectStatus> project;
    AgentStatus agent;
    // The last thing that went wrong, if it still matters.
    std::string problem;
  };

  // `defaults` gives the agent its home, threads and pace.
  VolunteerModel(AgentOptions defaults, const std::string& wanted_device);

  const State& state() const { return state_; }
  const Path& home() const { return options_.home; }

  // Looks the project up. Nothing is downloaded or trained before start().
  void join(const std::string& link);
  void choose_device(const std::string& id);
  // Waits, if need be, for the project and the devices to be known.
  void start();
  // Returns at once; the phase says when the device is free.
  void pause();

 signals:
  void changed();
  void history_changed();

 private:
  // From any thread: changes the state on the window's thread.
  void post(std::function<void()> change);
  void detect(const std::string& wanted_device);
  void watch(const Invite& invite, const std::stop_token& stop);
  void show_project(const ProjectStatus& status, bool nothing_left);
  void start_if_ready();
  void work(const AgentOptions& options, const std::stop_token& stop);

  AgentOptions options_;
  State state_;
  bool start_wanted_ = false;
  std::atomic<bool> project_is_stale_ = false;
  // Last, so that they end before what they use.
  std::jthread detector_;
  std::jthread watcher_;
  std::jthread agent_;
};

}  // namespace lullwork
