#include "core/tensors/files/shard.h"

#include <algorithm>

#include "core/base/binary.h"
#include "core/base/error.h"

namespace lullwork {
namespace {

constexpr std::string_view shard_magic = "LWSH";
constexpr uint32_t shard_version = 1;
constexpr int64_t shard_header_bytes = 20;

uint32_t id_bytes_for(int64_t largest_id) {
  if (largest_id <= UINT8_MAX) return 1;
  return largest_id <= UINT16_MAX ? 2 : 4;
}

void append_bits(std::string& bytes, const std::vector<Token>& tokens, bool Token::* flag) {
  std::string bits((tokens.size() + 7) / 8, '\0');
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].*flag) bits[i / 8] = static_cast<char>(bits[i / 8] | (1 << (i % 8)));
  }
  bytes += bits;
}

void read_bits(BinaryReader& reader, std::vector<Token>& tokens, bool Token::* flag) {
  const std::string_view bits = reader.take((tokens.size() + 7) / 8);
  for (size_t i = 0; i < tokens.size(); ++i) tokens[i].*flag = ((bits[i / 8] >> (i % 8)) & 1) != 0;
}

}  // namespace

int64_t max_shard_rows(int64_t row_length, int64_t vocabulary) {
  const int64_t row_bits = row_length * ((8 * int64_t{id_bytes_for(vocabulary - 1)}) + 2);
  // Each of the two bit maps is padded to a whole byte.
  return 8 * (max_shard_bytes - shard_header_bytes - 2) / row_bits;
}

std::string encode_shard(const Shard& shard) {
  uint32_t largest_id = 0;
  for (const Token& token : shard.tokens) largest_id = std::max(largest_id, token.id);
  const uint32_t id_bytes = id_bytes_for(largest_id);

  std::string bytes(shard_magic);
  append_number(bytes, shard_version);
  append_number(bytes, static_cast<uint32_t>(shard.rows()));
  append_number(bytes, static_cast<uint32_t>(shard.row_length));
  append_number(bytes, id_bytes);
  for (const Token& token : shard.tokens) bytes.append(reinterpret_cast<const char*>(&token.id), id_bytes);
  append_bits(bytes, shard.tokens, &Token::starts_document);
  append_bits(bytes, shard.tokens, &Token::scored);
  return bytes;
}

Shard decode_shard(std::string_view bytes) {
  BinaryReader reader(bytes, "shard");
  reader.expect_header(shard_magic, shard_version);
  const uint64_t rows = reader.number<uint32_t>();
  const uint64_t row_length = reader.number<uint32_t>();
  const auto id_bytes = reader.number<uint32_t>();
  if (rows < 1 || row_length < 2 || rows * row_length > max_shard_bytes) {
    fail("A shard cannot have {} rows of {} tokens.", rows, row_length);
  }
  if (id_bytes != 1 && id_bytes != 2 && id_bytes != 4) fail("A shard's ids cannot have {} bytes each.", id_bytes);

  const std::string_view ids = reader.take(rows * row_length * id_bytes);
  Shard shard{static_cast<int64_t>(row_length), std::vector<Token>(rows * row_length)};
  for (size_t i = 0; i < shard.tokens.size(); ++i) std::memcpy(&shard.tokens[i].id, &ids[i * id_bytes], id_bytes);
  read_bits(reader, shard.tokens, &Token::starts_document);
  read_bits(reader, shard.tokens, &Token::scored);
  reader.expect_end();
  return shard;
}

bool begins_like_shard(std::string_view bytes) { return bytes.starts_with(shard_magic); }

}  // namespace lullwork
