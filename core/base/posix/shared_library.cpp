#include "core/base/process/shared_library.h"

#include <dlfcn.h>

namespace lullwork {

SharedLibrary::SharedLibrary(const Path& library) : handle_(::dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
  if (!loaded()) problem_ = ::dlerror();
}

void* SharedLibrary::address_of(const char* name) const { return ::dlsym(handle_, name); }

}  // namespace lullwork
