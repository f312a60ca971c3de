// These functions read and write little-endian binary formats and hexadecimal text. Bytes are held in std::string.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace lullwork {

static_assert(std::endian::native == std::endian::little, "Stored numbers are copied as they lie in memory.");

template <class Number>
void append_number(std::string& bytes, Number number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

template <class Number>
Number number_at(std::string_view bytes, size_t offset) {
  Number number{};
  std::memcpy(&number, &bytes[offset], sizeof number);
  return number;
}

// A BinaryReader reads bytes in order, and checks every read against their end.
class BinaryReader {
 public:
  // `format` names the data in errors.
  BinaryReader(std::string_view bytes, std::string_view format) : rest_(bytes), format_(format) {}

  std::string_view take(uint64_t count);
  template <class Number>
  Number number() {
    return number_at<Number>(take(sizeof(Number)), 0);
  }
  // Reads the magic bytes and the 32-bit version that open each of our binary formats.
  void expect_header(std::string_view magic, uint32_t known_version);
  void expect_end() const;
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
  std::string_view format_;
};

std::string to_hex(std::string_view bytes);
std::string from_hex(std::string_view hex);
// Returns true if the text is that many bytes in hexadecimal. Only lower case counts, so each value has one spelling.
bool is_hex(std::string_view text, size_t bytes);

}  // namespace lullwork
