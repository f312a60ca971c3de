#include "core/base/local_time.h"

namespace lullwork {

std::tm local_parts(std::time_t time) {
  std::tm parts{};
  ::_tzset();
  ::localtime_s(&parts, &time);
  return parts;
}

}  // namespace lullwork
