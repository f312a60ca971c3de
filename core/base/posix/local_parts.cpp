#include "core/base/local_time.h"

namespace lullwork {

std::tm local_parts(std::time_t time) {
  std::tm parts{};
  ::tzset();
  ::localtime_r(&time, &parts);
  return parts;
}

}  // namespace lullwork
