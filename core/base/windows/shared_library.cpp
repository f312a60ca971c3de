#include "core/base/process/shared_library.h"

#include "core/base/windows/win32.h"

namespace lullwork {

// A library is never loaded from the current folder or the PATH, where anybody may have put one.
SharedLibrary::SharedLibrary(const Path& library)
    : handle_(::LoadLibraryExW(Path(library).make_preferred().c_str(), nullptr,
                               library.is_absolute()
                                   ? LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS
                                   : LOAD_LIBRARY_SEARCH_SYSTEM32)) {
  if (!loaded()) problem_ = error_text();
}

void* SharedLibrary::address_of(const char* name) const {
  return reinterpret_cast<void*>(::GetProcAddress(static_cast<HMODULE>(handle_), name));
}

}  // namespace lullwork
