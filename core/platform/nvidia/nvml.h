// Nvml loads NVIDIA's management library at run time, so that the same program runs on a PC without the driver.
#pragma once

#include <nvml.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/base/process/shared_library.h"

namespace lullwork {

// An NvmlFunction carries a function's name together with its type.
template <class Signature>
struct NvmlFunction {
  const char* name;
};
#define NVML_FUNCTION(name) (NvmlFunction<decltype(name)>{#name})

struct NvmlCard {
  int index = 0;
  nvmlDevice_t handle = nullptr;
  std::string uuid;
  std::optional<unsigned> pci_bus;
  // The address has the form "0000:03:00.0". It is empty where the driver does not report it.
  std::string pci_address;
};

class Nvml {
 public:
  Nvml();
  ~Nvml();
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;

  // Lists the cards that answer. The list is empty where there is no working driver.
  std::vector<NvmlCard> cards() const;
  // The count includes the cards that do not answer.
  size_t card_count() const;

  template <class Signature, class... Arguments>
  nvmlReturn_t call(NvmlFunction<Signature> function, Arguments... arguments) const {
    if (!library_.loaded()) return NVML_ERROR_LIBRARY_NOT_FOUND;
    auto* const address = library_.function<Signature>(function.name);
    return address == nullptr ? NVML_ERROR_FUNCTION_NOT_FOUND : address(arguments...);
  }

  template <class Signature, class... Arguments>
  std::string text(NvmlFunction<Signature> function, Arguments... arguments) const {
    std::array<char, 128> buffer{};
    const auto capacity = static_cast<unsigned>(buffer.size() - 1);
    return call(function, arguments..., buffer.data(), capacity) == NVML_SUCCESS ? buffer.data() : "";
  }

 private:
  SharedLibrary library_;
  bool started_;
};

}  // namespace lullwork
