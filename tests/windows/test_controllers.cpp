// These tests cover the controllers that Raw Input reports. No controller is plugged in, so they make up its reports.
#include <array>
#include <set>

#include "core/base/process/shared_library.h"
#include "core/platform/windows/hid_controllers.h"
#include "tests/windows/support.h"

using namespace lullwork;

namespace {

// This is the HID report descriptor of a pad like a PlayStation's.
constexpr auto pad_descriptor = std::to_array<unsigned char>({
    0x05, 0x01, 0x09, 0x05, 0xA1, 0x01, 0x85, 0x01,                                      // a gamepad's report 1
    0x09, 0x30, 0x15, 0x00, 0x26, 0xFF, 0x00, 0x75, 0x08, 0x95, 0x01, 0x81, 0x02,        // X, from 0 to 255
    0x09, 0x31, 0x15, 0x81, 0x25, 0x7F, 0x81, 0x02,                                      // Y, from -127 to 127
    0x09, 0x39, 0x15, 0x00, 0x25, 0x07, 0x81, 0x42,                                      // a hat, which rests at 8
    0x05, 0x09, 0x19, 0x01, 0x29, 0x08, 0x25, 0x01, 0x75, 0x01, 0x95, 0x08, 0x81, 0x02,  // eight buttons
    0x06, 0x00, 0xFF, 0x09, 0x30, 0x26, 0xFF, 0x00, 0x75, 0x08, 0x95, 0x01, 0x81, 0x02,  // the maker's own counter
    0xC0,
});

// These repeat the layouts of HIDP_COLLECTION_DESC and HIDP_DEVICE_DESC, which only drivers' headers have.
struct Collection {
  std::array<USHORT, 13> other_fields;
  USHORT layout_bytes;
  const char* layout;
};
struct DeviceDescription {
  const Collection* collections;
  std::array<ULONG, 32> other_fields;
};

// Wine's parser of descriptors is a driver that an ordinary program can load.
std::vector<char> pad_layout() {
  const SharedLibrary parser(R"(C:\windows\system32\drivers\hidparse.sys)");
  auto* const parse = parser.function<LONG WINAPI(const unsigned char*, ULONG, int, DeviceDescription*)>(
      "HidP_GetCollectionDescription");
  REQUIRE(parse != nullptr);
  DeviceDescription device{};
  REQUIRE(parse(pad_descriptor.data(), pad_descriptor.size(), 0, &device) >= 0);
  return {device.collections->layout, device.collections->layout + device.collections->layout_bytes};
}

}  // namespace

TEST_CASE("a pad's sticks, hat and buttons are input, and its noise and a switch that stays on are not") {
  HidController pad(pad_layout());
  char counter = 0;
  const auto is_input = [&](int x, int y, char hat, char buttons) {
    counter = static_cast<char>(counter + 100);
    std::array<char, 6> report = {1, static_cast<char>(x), static_cast<char>(y), hat, buttons, counter};
    return pad.is_input(report);
  };
  CHECK(!is_input(128, 1, 8, 4));
  CHECK(!is_input(124, -2, 8, 4));
  CHECK(is_input(200, -2, 8, 4));
  CHECK(is_input(200, -90, 8, 4));
  CHECK(is_input(200, -90, 7, 4));
  CHECK(is_input(200, -90, 7, 5));
  CHECK(!is_input(200, -90, 7, 5));
  std::array<char, 2> cut_short = {1, 0};
  CHECK(!pad.is_input(cut_short));
  CHECK(!HidController({}).is_input(cut_short));
}

TEST_CASE("Raw Input is asked for controllers alone, in the background too") {
  HidControllers controllers;
  CHECK(!controllers.had_input());
  std::array<RAWINPUTDEVICE, 8> kinds{};
  auto room = static_cast<UINT>(kinds.size());
  std::set<USHORT> usages;
  for (const RAWINPUTDEVICE& kind :
       std::span(kinds).first(::GetRegisteredRawInputDevices(kinds.data(), &room, sizeof kinds[0]))) {
    CHECK(kind.usUsagePage == 1);
    CHECK((kind.dwFlags & RIDEV_INPUTSINK) != 0);
    usages.insert(kind.usUsage);
  }
  // These are joysticks, gamepads and multi-axis controllers.
  CHECK(usages == std::set<USHORT>{4, 5, 8});
}
