#include "core/platform/linux/controller_probe.h"

#include <fcntl.h>

#include <array>
#include <cerrno>
#include <span>

#include "core/platform/linux/system_files.h"

namespace lullwork {

// The kernel reports every position when the device is opened, and again when its queue has overflowed. Only a change
// of position therefore counts as input.
bool ControllerProbe::Controller::is_input(const js_event& event) {
  return (event.type & JS_EVENT_AXIS) != 0 ? positions.axis_at(event.number, event.value)
                                           : positions.button_at(event.number, event.value);
}

bool ControllerProbe::drain(Controller& controller) {
  std::array<js_event, 256> events{};
  while (true) {
    const ssize_t size = ::read(controller.device.get(), events.data(), sizeof events);
    if (size <= 0) return size < 0 && (errno == EAGAIN || errno == EINTR);
    for (const js_event& event : std::span(events).first(size / sizeof(js_event))) {
      if (controller.is_input(event)) since_input_.emplace();
    }
  }
}

std::optional<double> ControllerProbe::read() {
  for (const Path& path : folder_entries(folder_)) {
    // Only the joystick devices are opened, because the event devices in the same folder include keyboards.
    if (!path.filename().string().starts_with("js") || controllers_.contains(path)) continue;
    const int device = ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (device >= 0) controllers_.try_emplace(path, device);
  }
  for (auto entry = controllers_.begin(); entry != controllers_.end();) {
    entry = drain(entry->second) ? std::next(entry) : controllers_.erase(entry);
  }
  return since_input_ ? std::optional(since_input_->seconds()) : std::nullopt;
}

}  // namespace lullwork
