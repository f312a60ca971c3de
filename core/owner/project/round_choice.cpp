#include "core/owner/project/round_choice.h"

#include <charconv>

#include "core/base/error.h"

namespace lullwork {

RoundChoice parse_round_choice(std::string_view text) {
  if (text == "best") return BestRound{};
  if (text == "last") return LastRound{};
  int64_t round = -1;
  const std::string digits(text);
  const char* const end = digits.data() + digits.size();
  if (std::from_chars(digits.data(), end, round) != std::from_chars_result{end, std::errc()} || round < 0)
    fail<UsageError>("--round takes best, last or a whole number from 0, and not \"{}\".", printable(text));
  return round;
}

}  // namespace lullwork
