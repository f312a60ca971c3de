#include "core/corpus/preparing/digests.h"

#include <algorithm>
#include <charconv>

#include "core/crypto/sha256.h"

namespace lullwork::preparing {
namespace {

constexpr size_t digest_block_bytes = 1 << 16;
constexpr uint64_t empty_slot = 0;

uint64_t digest_from_hex(const std::string& hex) {
  uint64_t number = 0;
  std::from_chars(hex.data(), hex.data() + 16, number, 16);
  return std::max(number, empty_slot + 1);
}

// Returns the slot that holds the digest, or else the free slot where it belongs. The lowest byte is skipped, because
// it has chosen the table.
size_t slot_of(const std::vector<uint64_t>& slots, uint64_t digest) {
  size_t i = (digest >> 8) % slots.size();
  while (slots[i] != empty_slot && slots[i] != digest) i = i + 1 == slots.size() ? 0 : i + 1;
  return i;
}

}  // namespace

void RecordDigest::add(const Record& chunk) {
  add_bytes(chunk.text);
  for (const Message& message : chunk.messages) {
    // These separator bytes never occur in UTF-8, so no text and no other conversation gives the same input.
    for (const std::string* const field : {&message.role, &message.content}) {
      add_bytes("\xFF");
      add_bytes(*field);
    }
    if (!message.reasoning.empty()) add_bytes("\xFD" + message.reasoning);
    if (!message.scored) add_bytes("\xFC");
    for (const ToolCall& call : message.tool_calls) add_bytes("\xFB" + call.name + "\xFB" + call.arguments);
  }
  if (!chunk.messages.tools.empty()) add_bytes("\xFA" + chunk.messages.tools);
  if (!chunk.messages.template_variables.empty()) add_bytes("\xF9" + chunk.messages.template_variables);
  if (!chunk.rejected.empty()) add_bytes("\xF8" + messages_as_json(chunk.rejected));
}

uint64_t RecordDigest::value() const { return digest_from_hex(sha256(block_).hex()); }

void RecordDigest::add_bytes(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view part = bytes.substr(0, digest_block_bytes - block_.size());
    block_ += part;
    bytes.remove_prefix(part.size());
    if (block_.size() < digest_block_bytes) return;
    block_.assign(sha256(block_).hex()).append("\xFE");
    if (!prefix_digest_) prefix_digest_ = digest_from_hex(block_);
  }
}

bool DigestSet::contains(uint64_t digest) const {
  const Table& table = tables_[digest % tables_.size()];
  return table.used > 0 && table.slots[slot_of(table.slots, digest)] == digest;
}

bool DigestSet::insert(uint64_t digest) {
  Table& table = tables_[digest % tables_.size()];
  if (5 * table.used >= 4 * table.slots.size()) {
    std::vector<uint64_t> larger((3 * table.slots.size() / 2) + 16, empty_slot);
    for (const uint64_t known : table.slots) {
      if (known != empty_slot) larger[slot_of(larger, known)] = known;
    }
    table.slots = std::move(larger);
  }
  uint64_t& slot = table.slots[slot_of(table.slots, digest)];
  if (slot == digest) return false;
  slot = digest;
  ++table.used;
  return true;
}

}  // namespace lullwork::preparing
