// NVIDIA's management library, loaded at run time so that a PC without the driver can run the same program.
#pragma once

#include <nvml.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/base/process/shared_library.h"

namespace lullwork {

// A function's name together with its type.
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
  // As "0000:03:00.0". It is empty where the driver does not say.
  std::string pci_address;
};

class Nvml {
 public:
  Nvml();
  ~Nvml();
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;

  // Those that answer. Empty where there is no working driver.
  std::vector<NvmlCard> cards() const;
  // With those that do not answer.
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
    const auto room = static_cast<unsigned>(buffer.size() - 1);
    return call(function, arguments..., buffer.data(), room) == NVML_SUCCESS ? buffer.data() : "";
  }

 private:
  SharedLibrary library_;
  bool started_;
};

}  // namespace lullwork
