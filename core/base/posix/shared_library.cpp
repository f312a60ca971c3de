#include "core/base/shared_library.h"

#include <dlfcn.h>

#include "core/base/error.h"

namespace lullwork {

void* load_function(const Path& library, const char* name) {
  void* const handle = ::dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* const function = handle == nullptr ? nullptr : ::dlsym(handle, name);
  if (function == nullptr) fail("Cannot load {}: {}. Build or install Lullwork again.", library.string(), ::dlerror());
  return function;
}

}  // namespace lullwork
