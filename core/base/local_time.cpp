#include "core/base/local_time.h"

#include "core/base/clock.h"
#include "core/base/text/text.h"

namespace lullwork {

LocalTime local_time(int64_t unix_seconds) {
  const std::tm parts = local_parts(unix_seconds);
  return {.day = formatted("{:04}-{:02}-{:02}", parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday),
          .time_of_day = formatted("{:02}:{:02}:{:02}", parts.tm_hour, parts.tm_min, parts.tm_sec),
          .weekday = (parts.tm_wday + 6) % 7,
          .hour = parts.tm_hour};
}

}  // namespace lullwork
