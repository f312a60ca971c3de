#include "core/rewards/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>

#include "core/base/error.h"

namespace lullwork {

struct Regex::Compiled {
  std::unique_ptr<pcre2_code, void (*)(pcre2_code*)> code;
  std::unique_ptr<pcre2_match_context, void (*)(pcre2_match_context*)> limits;
};

Regex::Regex(std::string_view pattern) {
  int error = 0;
  PCRE2_SIZE offset = 0;
  Compiled compiled{{pcre2_compile(reinterpret_cast<PCRE2_SPTR>(pattern.data()), pattern.size(),
                                   PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, &error, &offset, nullptr),
                     pcre2_code_free},
                    {pcre2_match_context_create(nullptr), pcre2_match_context_free}};
  if (!compiled.code) {
    std::array<PCRE2_UCHAR, 200> message{};
    pcre2_get_error_message(error, message.data(), message.size());
    fail("The regular expression is malformed at byte {}: {}.", offset, reinterpret_cast<const char*>(message.data()));
  }
  if (!compiled.limits) throw std::bad_alloc();
  pcre2_set_match_limit(compiled.limits.get(), 1'000'000);
  compiled_ = std::make_shared<const Compiled>(std::move(compiled));
}

bool Regex::has_group() const {
  uint32_t groups = 0;
  pcre2_pattern_info(compiled_->code.get(), PCRE2_INFO_CAPTURECOUNT, &groups);
  return groups > 0;
}

std::optional<std::string_view> Regex::last_match(std::string_view text) const {
  const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> match(
      pcre2_match_data_create_from_pattern(compiled_->code.get(), nullptr), pcre2_match_data_free);
  if (!match) throw std::bad_alloc();
  std::optional<std::string_view> found;
  for (size_t from = 0; from <= text.size();) {
    const int groups = pcre2_match(compiled_->code.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), from,
                                   found ? PCRE2_NOTEMPTY : 0, match.get(), compiled_->limits.get());
    if (groups <= 0) break;
    const PCRE2_SIZE* const ends = pcre2_get_ovector_pointer(match.get());
    size_t group = groups > 1 ? 1 : 0;
    while (ends[2 * group] == PCRE2_UNSET) ++group;
    found = text.substr(ends[2 * group], ends[(2 * group) + 1] - ends[2 * group]);
    from = std::max(ends[1], from + 1);
  }
  return found;
}

}  // namespace lullwork
