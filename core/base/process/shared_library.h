// A SharedLibrary is loaded at run time, only when it is needed. It stays loaded until the process ends.
#pragma once

#include "core/base/files/files.h"

namespace lullwork {

class SharedLibrary {
 public:
  // A name without a folder is looked for among the system's libraries. A missing library is not an error.
  explicit SharedLibrary(const Path& library);

  bool loaded() const { return handle_ != nullptr; }
  // Says why the library could not be loaded.
  const std::string& problem() const { return problem_; }
  // Looks up a function with C linkage, and returns null if there is none.
  template <class Signature>
  Signature* function(const char* name) const {
    return loaded() ? reinterpret_cast<Signature*>(address_of(name)) : nullptr;
  }

 private:
  void* address_of(const char* name) const;

  void* handle_;
  std::string problem_;
};

}  // namespace lullwork
