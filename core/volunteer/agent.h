// The volunteer's agent: it leases units, trains them on one device and returns them. The window and the command
// line both run this.
#pragma once

#include "core/base/log.h"
#include "core/net/transport.h"
#include "core/platform/devices.h"
#include "core/protocol/invite.h"

namespace lullwork {

enum class Activity : uint8_t { connecting, measuring, waiting, downloading, training, uploading };

struct AgentStatus {
  Activity activity = Activity::connecting;
  // What is happening and why, in one sentence.
  std::string sentence;
  // The share of the unit's steps.
  double unit_done = 0;
  double tokens_per_second = 0;
};

// The callbacks run on the agent's thread.
struct AgentOptions {
  Path home;
  Invite invite;
  DeviceInfo device;
  // Zero takes half the cores.
  int threads = 0;
  double pace = 1;
  // Otherwise it rests, and measures the device again later.
  bool give_up_if_too_slow = false;
  TransportFactory make_transport = curl_transport;
  Log log = log_nowhere;
  std::function<void(const AgentStatus& status)> on_status = [](const AgentStatus&) {};
  std::function<void()> on_history_changed = [] {};
};

// Works until the project ends (true) or a stop comes (false). By then the trainer is gone and its unit handed back.
// It waits out network faults, and throws when going on would be unsafe or useless.
bool donate(const AgentOptions& options, const std::stop_token& stop);

}  // namespace lullwork
