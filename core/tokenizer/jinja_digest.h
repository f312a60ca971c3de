// Tells whether two Jinja templates are the same program, without running either.
#pragma once

#include <string>
#include <string_view>

namespace lullwork {

struct JinjaDigest {
  // Of all but the three parts below. Spacing within tags, kinds of quotes and the words of comments do not count.
  std::string hash;
  // Whether it begins by setting date_string to `llama_date`, and whether it next writes bos_token.
  bool pins_date = false;
  bool opens_with_bos = false;
  // The text of a ChatML system turn that it holds as one literal.
  std::string default_system;
};

JinjaDigest digest_of_jinja(std::string_view source);

}  // namespace lullwork
