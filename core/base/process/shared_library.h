// Code that is loaded only when it is needed. It stays loaded until the process ends.
#pragma once

#include "core/base/files/files.h"

namespace lullwork {

class SharedLibrary {
 public:
  // A name without a folder is looked for among the system's own. One that is absent is no error.
  explicit SharedLibrary(const Path& library);

  bool loaded() const { return handle_ != nullptr; }
  // Why it is not.
  const std::string& problem() const { return problem_; }
  // One with C linkage. Null if there is none.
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
