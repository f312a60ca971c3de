#include "core/platform/windows/hid_controllers.h"

#include <algorithm>
#include <array>
#include <utility>

// This header must follow windows.h, and MinGW's copy does not declare its functions as C.
extern "C" {
#include <hidsdi.h>
}

namespace lullwork {
namespace {

constexpr USAGE multi_axis_controller = 8;

PHIDP_PREPARSED_DATA as_preparsed(std::vector<char>& layout) {
  return reinterpret_cast<PHIDP_PREPARSED_DATA>(layout.data());
}

std::vector<char> layout_of(HANDLE device) {
  UINT size = 0;
  ::GetRawInputDeviceInfoW(device, RIDI_PREPARSEDDATA, nullptr, &size);
  std::vector<char> layout(size);
  if (::GetRawInputDeviceInfoW(device, RIDI_PREPARSEDDATA, layout.data(), &size) != layout.size()) layout.clear();
  return layout;
}

}  // namespace

// Only the standard axes and the hat are watched. A maker's own fields hold counters and gyroscopes, which never rest.
HidController::HidController(std::vector<char> layout) : layout_(std::move(layout)) {
  for (USAGE usage = HID_USAGE_GENERIC_X; !layout_.empty() && usage <= HID_USAGE_GENERIC_HATSWITCH; ++usage) {
    std::array<HIDP_VALUE_CAPS, 8> found{};
    auto count = static_cast<USHORT>(found.size());
    if (::HidP_GetSpecificValueCaps(HidP_Input, HID_USAGE_PAGE_GENERIC, 0, usage, found.data(), &count,
                                    as_preparsed(layout_)) == HIDP_STATUS_SUCCESS &&
        count > 0 && found[0].BitSize > 0 && found[0].BitSize <= 32)
      axes_.push_back({usage, found[0].BitSize, found[0].LogicalMin, found[0].LogicalMax});
  }
}

bool HidController::is_input(std::span<char> report) {
  if (layout_.empty() || report.empty()) return false;
  bool any = buttons_changed(report);
  for (const Axis& axis : axes_) any = moved(axis, report) || any;
  return any;
}

// A button that stays down does not count, because the switches of a flight stick or a gear lever rest that way.
bool HidController::buttons_changed(std::span<char> report) {
  ULONG count = ::HidP_MaxUsageListLength(HidP_Input, HID_USAGE_PAGE_BUTTON, as_preparsed(layout_));
  std::vector<USAGE> pressed(count);
  if (::HidP_GetUsages(HidP_Input, HID_USAGE_PAGE_BUTTON, 0, pressed.data(), &count, as_preparsed(layout_),
                       report.data(), static_cast<ULONG>(report.size())) != HIDP_STATUS_SUCCESS)
    return false;
  pressed.resize(count);
  std::vector<USAGE>& before = pressed_.try_emplace(report.front(), pressed).first->second;
  return std::exchange(before, pressed) != pressed;
}

bool HidController::moved(const Axis& axis, std::span<char> report) {
  ULONG raw = 0;
  if (::HidP_GetUsageValue(HidP_Input, HID_USAGE_PAGE_GENERIC, 0, axis.usage, &raw, as_preparsed(layout_),
                           report.data(), static_cast<ULONG>(report.size())) != HIDP_STATUS_SUCCESS)
    return false;
  if (axis.usage == HID_USAGE_GENERIC_HATSWITCH) return positions_.button_at(axis.usage, static_cast<int>(raw & 0xFF));
  const int64_t values = int64_t{1} << axis.bits;
  const int64_t value = axis.minimum < 0 && raw >= values / 2 ? raw - values : raw;
  // Xbox pads state a maximum of -1 for axes that use all their bits.
  const int64_t travel = axis.maximum > axis.minimum ? int64_t{axis.maximum} - axis.minimum : values - 1;
  const int64_t position = std::clamp<int64_t>(value - axis.minimum, 0, travel) * 65'535 / travel;
  return positions_.axis_at(axis.usage, static_cast<int>(position - 32'768));
}

HidControllers::HidControllers()
    : window_(::CreateWindowExW(0, L"STATIC", nullptr, 0, 0, 0, 0, 0, HWND_MESSAGE, nullptr, nullptr, nullptr)) {
  for (const USAGE usage : {HID_USAGE_GENERIC_JOYSTICK, HID_USAGE_GENERIC_GAMEPAD, multi_axis_controller}) {
    const RAWINPUTDEVICE kind{HID_USAGE_PAGE_GENERIC, usage, RIDEV_INPUTSINK | RIDEV_DEVNOTIFY, window_};
    ::RegisterRawInputDevices(&kind, 1, sizeof kind);
  }
}

HidControllers::~HidControllers() { ::DestroyWindow(window_); }

bool HidControllers::had_input() {
  bool any = false;
  for (MSG message{}; ::PeekMessageW(&message, window_, 0, 0, PM_REMOVE) != FALSE; ::DispatchMessageW(&message)) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): both messages carry a handle as a number.
    auto* const handle = reinterpret_cast<HANDLE>(message.lParam);
    if (message.message == WM_INPUT) any = is_input(static_cast<HRAWINPUT>(handle)) || any;
    if (message.message == WM_INPUT_DEVICE_CHANGE) devices_.erase(handle);
  }
  return any;
}

bool HidControllers::is_input(HRAWINPUT handle) {
  UINT size = 0;
  ::GetRawInputData(handle, RID_INPUT, nullptr, &size, sizeof(RAWINPUTHEADER));
  // Windows stores the reports in the same buffer, behind the structure.
  std::vector<RAWINPUT> buffer((size / sizeof(RAWINPUT)) + 1);
  RAWINPUT& input = buffer.front();
  if (::GetRawInputData(handle, RID_INPUT, &input, &size, sizeof(RAWINPUTHEADER)) == UINT_MAX ||
      input.header.dwType != RIM_TYPEHID)
    return false;
  HANDLE device = input.header.hDevice;
  if (!devices_.contains(device)) devices_.emplace(device, layout_of(device));
  char* const reports = reinterpret_cast<char*>(&input.data.hid.bRawData);
  const size_t length = input.data.hid.dwSizeHid;
  bool any = false;
  for (size_t i = 0; i < input.data.hid.dwCount; ++i)
    any = devices_.at(device).is_input({reports + (i * length), length}) || any;
  return any;
}

}  // namespace lullwork
