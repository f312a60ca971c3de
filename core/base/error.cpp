#include "core/base/error.h"

namespace lullwork {

void require_version(std::string_view format, int64_t found, int64_t known) {
  if (found > known) {
    fail<NewerFormat>("The {} has format version {}, and this Lullwork reads up to version {}. Update Lullwork.",
                      format, found, known);
  }
  if (found < 1) fail("The {} has format version {}, which does not exist.", format, found);
}

}  // namespace lullwork
