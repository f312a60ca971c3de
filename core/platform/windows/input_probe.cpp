#include "core/platform/windows/input_probe.h"

#include "core/base/windows/win32.h"

// This header must follow windows.h.
#include <xinput.h>

namespace lullwork {
namespace {

// Polling a controller that is not connected is slow, so empty slots are polled only this often.
constexpr double search_seconds = 3;

bool is_input(const XINPUT_GAMEPAD& pad, ControllerPositions& positions) {
  constexpr int trigger_scale = 256;
  const std::array<int, 6> axes = {pad.sThumbLX,
                                   pad.sThumbLY,
                                   pad.sThumbRX,
                                   pad.sThumbRY,
                                   pad.bLeftTrigger * trigger_scale,
                                   pad.bRightTrigger * trigger_scale};
  // A short press may fall between two polls, so a button that is held down counts as well.
  bool any = positions.button_at(0, pad.wButtons) || pad.wButtons != 0;
  for (int axis = 0; axis < std::ssize(axes); ++axis) any = positions.axis_at(axis, axes.at(axis)) || any;
  return any;
}

}  // namespace

std::optional<double> seconds_since_key_or_mouse() {
  DWORD session = 0;
  LASTINPUTINFO last{.cbSize = sizeof last};
  if (::ProcessIdToSessionId(::GetCurrentProcessId(), &session) == FALSE || session == 0 ||
      ::GetLastInputInfo(&last) == FALSE)
    return std::nullopt;
  // The tick count wraps around every 49 days, and a program that sends input may timestamp it slightly in the future.
  const DWORD milliseconds = ::GetTickCount() - last.dwTime;
  constexpr DWORD ahead = MAXDWORD - 60'000;
  return milliseconds > ahead ? 0 : milliseconds / 1000.0;
}

std::optional<double> ControllerProbe::read() {
  if (hid_.had_input()) since_input_.emplace();
  auto* const get_state = xinput_.function<decltype(XInputGetState)>("XInputGetState");
  const bool searching = !since_search_ || since_search_->seconds() >= search_seconds;
  if (searching) since_search_.emplace();
  for (DWORD number = 0; get_state != nullptr && number < slots_.size(); ++number) {
    std::optional<ControllerPositions>& slot = slots_.at(number);
    XINPUT_STATE state{};
    if ((!slot && !searching) || get_state(number, &state) != ERROR_SUCCESS) {
      slot.reset();
    } else if (is_input(state.Gamepad, slot ? *slot : slot.emplace())) {
      since_input_.emplace();
    }
  }
  return since_input_ ? std::optional(since_input_->seconds()) : std::nullopt;
}

}  // namespace lullwork
