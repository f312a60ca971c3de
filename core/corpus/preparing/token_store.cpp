#include "core/corpus/preparing/token_store.h"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>

#include "core/base/binary.h"
#include "core/base/error.h"

namespace lullwork::preparing {
namespace {

constexpr std::string_view checkpoint_magic = "LWTK";
constexpr uint32_t checkpoint_version = 1;
constexpr const char* checkpoint_name = "checkpoint";
constexpr double checkpoint_seconds = 5;
constexpr int64_t first_checkpoint_bytes = 1'000'000;
constexpr uint32_t starts_document_bit = 1;
constexpr uint32_t scored_bit = 2;
constexpr int flag_bits = 2;

static_assert(std::has_unique_object_representations_v<ChunkInfo>, "Padding would be stored too.");

[[noreturn]] void fail_to(std::string_view verb, const Path& path) {
  const char* const cause = errno == 0 ? "it is too short" : std::strerror(errno);
  fail("Cannot {} {}: {}.", verb, path.string(), cause);
}

Path created_folder(const Path& folder) {
  make_folder(folder);
  return folder;
}

ChunkInfo read_chunk_info(std::ifstream& file, const Path& path) {
  ChunkInfo info;
  errno = 0;
  if (!file.read(reinterpret_cast<char*>(&info), sizeof info)) fail_to("read", path);
  return info;
}

}  // namespace

int stored_token_bytes(int64_t vocabulary) {
  return (static_cast<int>(std::bit_width(static_cast<uint64_t>(vocabulary - 1))) + flag_bits + 7) / 8;
}

void append_stored(std::string& bytes, std::span<const Token> tokens, int token_bytes) {
  size_t pos = bytes.size();
  const size_t end = pos + (tokens.size() * token_bytes);
  // Each token is written as a whole word, whose spare bytes the next one overwrites.
  bytes.resize(end + sizeof(uint64_t));
  for (const Token& token : tokens) {
    const uint64_t word = (uint64_t{token.id} << flag_bits) | (token.scored ? scored_bit : 0) |
                          (token.starts_document ? starts_document_bit : 0);
    std::memcpy(&bytes[pos], &word, sizeof word);
    pos += token_bytes;
  }
  bytes.resize(end);
}

TokenStore::TokenStore(const Path& folder, const std::string& key, int token_bytes)
    : folder_(folder),
      key_(key),
      token_bytes_(token_bytes),
      lock_(created_folder(folder)),
      files_{File{folder / "pieces"}, File{folder / "text"}, File{folder / "conversations"}} {
  try {
    load_checkpoint();
  } catch (const NewerFormat&) {
    throw;
  } catch (const Error&) {
    // Without a valid checkpoint, the work is simply done again.
    for (File& file : files_) file.saved_bytes = 0;
  }
  earlier_chunks_.open(files_[info_file].path, std::ios::binary);
}

void TokenStore::load_checkpoint() {
  const std::string bytes = read_file(folder_ / checkpoint_name);
  const std::string format = "checkpoint in " + folder_.string();
  BinaryReader reader(bytes, format);
  reader.expect_header(checkpoint_magic, checkpoint_version);
  for (File& file : files_) {
    file.saved_bytes = reader.number<int64_t>();
    if (file.saved_bytes > size_or_zero(file.path)) fail("{} is too short.", file.path.string());
  }
  if (reader.rest() != key_) fail("The {} is for other settings.", format);
}

void TokenStore::write_checkpoint() {
  std::string bytes(checkpoint_magic);
  append_number(bytes, checkpoint_version);
  for (const File& file : files_) append_number(bytes, file.bytes);
  write_file_durably(folder_ / checkpoint_name, bytes + key_);
  for (File& file : files_) file.saved_bytes = file.bytes;
  unsaved_bytes_ = 0;
  since_saved_ = {};
}

std::optional<ChunkInfo> TokenStore::recall(uint64_t digest, bool continues, bool held_out) {
  if (writing_) return std::nullopt;
  if (files_[info_file].bytes + int64_t{sizeof(ChunkInfo)} <= files_[info_file].saved_bytes) {
    const ChunkInfo info = read_chunk_info(earlier_chunks_, files_[info_file].path);
    const File& file = file_for(info);
    if (info.digest == digest && info.continues == continues && info.held_out == held_out &&
        file.bytes + (int64_t{info.tokens} * token_bytes_) <= file.saved_bytes) {
      advance(info);
      return info;
    }
  }
  begin_writing();
  return std::nullopt;
}

void TokenStore::begin_writing() {
  earlier_chunks_.close();
  // The checkpoint is written first, so that no checkpoint covers bytes that are about to be replaced.
  write_checkpoint();
  for (File& file : files_) {
    file.out.open(file.path, std::ios::binary | std::ios::app);
    if (!file.out) fail_to("write", file.path);
    std::filesystem::resize_file(file.path, file.bytes);
  }
  writing_ = true;
}

int64_t TokenStore::advance(const ChunkInfo& info) {
  const int64_t token_bytes = int64_t{info.tokens} * token_bytes_;
  files_[info_file].bytes += sizeof info;
  file_for(info).bytes += token_bytes;
  return token_bytes + int64_t{sizeof info};
}

void TokenStore::add(const ChunkInfo& info, std::string_view stored_tokens) {
  File& file = file_for(info);
  if (!(file.out << stored_tokens)) fail_to("write", file.path);
  if (!files_[info_file].out.write(reinterpret_cast<const char*>(&info), sizeof info))
    fail_to("write", files_[info_file].path);
  unsaved_bytes_ += advance(info);
}

void TokenStore::save() {
  if (unsaved_bytes_ == 0) return;
  for (File& file : files_) {
    if (file.bytes == file.saved_bytes) continue;
    if (!file.out.flush()) fail_to("write", file.path);
    sync_file(file.path);
  }
  write_checkpoint();
}

void TokenStore::save_if_due() {
  // A checkpoint is also made whenever the stored work has doubled, so that a crash never loses most of it.
  const int64_t saved_bytes = files_[text_file].saved_bytes + files_[conversation_file].saved_bytes;
  if (since_saved_.seconds() > checkpoint_seconds || unsaved_bytes_ > std::max(saved_bytes, first_checkpoint_bytes)) {
    save();
  }
}

void TokenStore::finish() {
  if (!writing_) begin_writing();
  save();
  for (File& file : files_) file.out.close();
}

void TokenStore::for_each_chunk(const std::function<void(const ChunkInfo&)>& visit) const {
  std::ifstream file(files_[info_file].path, std::ios::binary);
  for (int64_t pos = 0; pos < files_[info_file].bytes; pos += sizeof(ChunkInfo))
    visit(read_chunk_info(file, files_[info_file].path));
}

TokenReader::TokenReader(const TokenStore& store, bool conversations)
    : path_(store.files_[conversations ? TokenStore::conversation_file : TokenStore::text_file].path),
      token_bytes_(store.token_bytes_) {
  // Rows are short and scattered, so a buffer would mostly read bytes that are not needed.
  file_.rdbuf()->pubsetbuf(nullptr, 0);
  file_.open(path_, std::ios::binary);
  if (!file_) fail_to("read", path_);
}

void TokenReader::append_to(std::vector<Token>& tokens, const TokenRange& range) {
  const int64_t size = range.count * token_bytes_;
  bytes_.resize(size + sizeof(uint64_t));
  errno = 0;
  if (!file_.seekg(range.first * token_bytes_).read(bytes_.data(), size)) fail_to("read", path_);
  const uint64_t mask = (uint64_t{1} << (8 * token_bytes_)) - 1;
  tokens.resize(tokens.size() + range.count);
  size_t pos = 0;
  for (Token& token : std::span(tokens).last(range.count)) {
    const uint64_t word = number_at<uint64_t>(bytes_, pos) & mask;
    token = {static_cast<uint32_t>(word >> flag_bits), (word & starts_document_bit) != 0, (word & scored_bit) != 0};
    pos += token_bytes_;
  }
}

}  // namespace lullwork::preparing
