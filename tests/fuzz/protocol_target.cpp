// This target fuzzes messages. An input has the name of a kind on its first line, followed by a message. After "sign
// NAME" comes only a payload, which is signed here so that it passes the check of its signature.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/json.h"
#include "tests/fuzz/message_kinds.h"

namespace lullwork::fuzz {
namespace {

constexpr std::string_view signing = "sign ";

// Unlike sign_envelope(), this leaves the payload as it is, with whatever version and project it names.
std::string envelope_of(std::string_view type, std::string_view payload) {
  return to_text({{"payload", payload},
                  {"key", fixed_key().public_key()},
                  {"signature", fixed_key().sign(formatted("lullwork/{}\n{}", type, payload))}});
}

void check_message(std::string_view input) {
  std::string_view name = take_until(input, '\n');
  const bool signs = name.starts_with(signing);
  if (signs) name.remove_prefix(signing.size());
  const auto kind = std::ranges::find(message_kinds(), name, &MessageKind::name);
  if (kind == message_kinds().end()) fail("The input names no kind of message.");

  const std::string written = signs ? kind->rewritten(envelope_of(name, input)) : kind->rewritten(input);
  // U+FFFD is longer than the control character that it replaces, so cleaned text can exceed its field.
  if (written.find("\uFFFD") != std::string::npos) return;
  require_success("An accepted message can be written and read again.",
                  [&] { require(kind->rewritten(written) == written, "A message comes back as it was written."); });
}

Inputs message_seeds() {
  Inputs seeds;
  for (const MessageKind& kind : message_kinds()) {
    seeds.push_back(formatted("{}\n{}", kind.name, kind.examples.front()));
    for (const std::string& example : std::span(kind.examples).subspan(kind.is_signed ? 0 : 1)) {
      const std::string body =
          kind.is_signed ? text_field(parse_json_object(example, "envelope"), "payload", example.size()) : example;
      seeds.push_back(formatted("{}{}\n{}", kind.is_signed ? signing : "", kind.name, body));
    }
  }
  return seeds;
}

}  // namespace

// A short job can name a model of 256 layers, whose tensors are then listed.
Target protocol_target() { return {"protocol", check_message, message_seeds, 8 << 20}; }

}  // namespace lullwork::fuzz
