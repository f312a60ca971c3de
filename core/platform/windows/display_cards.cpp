#include "core/platform/windows/display_cards.h"

#include <array>

#include "core/base/windows/win32.h"
#include "core/platform/gpu_vendors.h"
#include "core/platform/gpus.h"

// This header must follow windows.h.
#include <setupapi.h>

namespace lullwork {
namespace {

constexpr DEVPROPKEY luid_property{{0x60B193CB, 0x5276, 0x4D0F, {0x96, 0xFC, 0xF1, 0x73, 0xAB, 0xAD, 0x3E, 0xC6}}, 2};

struct SetupDevice {
  HDEVINFO list;
  SP_DEVINFO_DATA data{.cbSize = sizeof data};

  template <class Value>
  std::optional<Value> property(DWORD which) {
    Value value{};
    const BOOL found = ::SetupDiGetDeviceRegistryPropertyW(list, &data, which, nullptr, reinterpret_cast<BYTE*>(&value),
                                                           sizeof value, nullptr);
    return found != FALSE ? std::optional(value) : std::nullopt;
  }

  // Returns all the strings of a multi-string property, joined into one.
  std::string multi_string(DWORD which) {
    const auto buffer = property<std::array<wchar_t, 1024>>(which);
    return buffer ? narrowed({buffer->data(), buffer->size()}) : "";
  }

  std::optional<uint64_t> luid() {
    uint64_t value = 0;
    DEVPROPTYPE type = 0;
    const BOOL found = ::SetupDiGetDevicePropertyW(list, &data, &luid_property, &type, reinterpret_cast<BYTE*>(&value),
                                                   sizeof value, nullptr, 0);
    return found != FALSE ? std::optional(value) : std::nullopt;
  }
};

}  // namespace

std::vector<DisplayCard> display_cards() {
  HDEVINFO list = ::SetupDiGetClassDevsW(nullptr, L"PCI", nullptr, DIGCF_ALLCLASSES | DIGCF_PRESENT);
  if (list == INVALID_HANDLE_VALUE) return {};
  const std::unique_ptr<void, decltype(&::SetupDiDestroyDeviceInfoList)> owned(list, &::SetupDiDestroyDeviceInfoList);
  std::vector<DisplayCard> cards;
  SetupDevice device{list};
  for (DWORD index = 0; ::SetupDiEnumDeviceInfo(list, index, &device.data) != FALSE; ++index) {
    // A card without a driver belongs to no device class of Windows, so its PCI class code (CC_03) is checked too.
    const std::string ids = device.multi_string(SPDRP_HARDWAREID) + device.multi_string(SPDRP_COMPATIBLEIDS);
    const size_t vendor = ids.find("VEN_");
    const bool is_display =
        ids.find("CC_03") != std::string::npos || device.multi_string(SPDRP_CLASS).starts_with("Display");
    if (is_display && vendor != std::string::npos)
      cards.push_back({ids.substr(vendor + 4, 4), device.property<unsigned>(SPDRP_BUSNUMBER), device.luid()});
  }
  return cards;
}

std::vector<std::string> find_gpu_vendors() {
  std::set<std::string> vendors;
  for (const DisplayCard& card : display_cards()) vendors.insert(card.vendor);
  return vendor_names(vendors);
}

}  // namespace lullwork
