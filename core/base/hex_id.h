// Hashes and public keys have types of their own, so neither can be passed for the other or for ordinary text.
#pragma once

#include <compare>
#include <format>
#include <string>
#include <string_view>
#include <utility>

namespace lullwork {

// A HexId holds 32 bytes as lower-case hexadecimal digits, which is how they are stored and sent. An empty value means
// "none". The constructor checks nothing: hash_field() and key_field() check what comes from outside.
template <class Tag>
class HexId {
 public:
  HexId() = default;
  explicit HexId(std::string hex) : hex_(std::move(hex)) {}
  explicit HexId(std::string_view hex) : hex_(hex) {}
  explicit HexId(const char* hex) : hex_(hex) {}

  const std::string& hex() const { return hex_; }
  bool empty() const { return hex_.empty(); }
  std::strong_ordering operator<=>(const HexId&) const = default;

  template <class AnyJson>
  friend void to_json(AnyJson& json, const HexId& id) {
    json = id.hex_;
  }
  template <class AnyJson>
  friend void from_json(const AnyJson& json, HexId& id) {
    json.get_to(id.hex_);
  }

 private:
  std::string hex_;
};

// A Hash is a SHA-256 digest. Every blob is named by the hash of its content.
using Hash = HexId<struct HashTag>;

// A PublicKey is an Ed25519 key, which identifies a project or a volunteer.
using PublicKey = HexId<struct PublicKeyTag>;

}  // namespace lullwork

template <class Tag>
struct std::formatter<lullwork::HexId<Tag>> : std::formatter<std::string_view> {  // NOLINT(*-namespace-modification)
  template <class Context>
  auto format(const lullwork::HexId<Tag>& id, Context& context) const {
    return std::formatter<std::string_view>::format(id.hex(), context);
  }
};
