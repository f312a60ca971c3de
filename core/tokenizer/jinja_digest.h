// Tells whether two Jinja templates are the same program, without running either.
#pragma once

#include <string>
#include <string_view>

namespace lullwork {

struct JinjaDigest {
  // The hash covers everything but the three parts below. It ignores spacing within tags, the kind of quotes and the
  // text of comments.
  std::string hash;
  // These are true if the template begins by setting date_string to `llama_date`, and if it then writes bos_token.
  bool pins_date = false;
  bool opens_with_bos = false;
  // This is the default system prompt, if the template holds a ChatML system turn as one literal.
  std::string default_system;
};

JinjaDigest digest_of_jinja(std::string_view source);

}  // namespace lullwork
