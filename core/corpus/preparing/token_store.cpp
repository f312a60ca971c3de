#include "core/corpus/preparing/token_store.h"

#include <algorithm>
#include <cerrno>

#include "core/base/binary.h"
#include "core/base/error.h"

namespace lullwork::preparing {
namespace {

constexpr std::string_view magic = "LWTK";
constexpr uint32_t version = 1;
constexpr const char* checkpoint_name = "checkpoint";
constexpr double checkpoint_seconds = 5;
constexpr int64_t first_checkpoint_bytes = 1'000'000;
constexpr uint32_t starts_document_bit = 1;
constexpr uint32_t scored_bit = 2;
constexpr int flag_bits = 2;

static_assert(std::has_unique_object_representations_v<PieceFacts>, "Padding would be stored too.");

[[noreturn]] void fail_to(std::string_view verb, const Path& path) {
  const char* const cause = errno == 0 ? "it is too short" : std::strerror(errno);
  fail("Cannot {} {}: {}.", verb, path.string(), cause);
}

Path made(const Path& folder) {
  make_folder(folder);
  return folder;
}

PieceFacts read_facts(std::ifstream& file, const Path& path) {
  PieceFacts facts;
  errno = 0;
  if (!file.read(reinterpret_cast<char*>(&facts), sizeof facts)) fail_to("read", path);
  return facts;
}

}  // namespace

int stored_token_bytes(int64_t vocabulary) {
  return (static_cast<int>(std::bit_width(static_cast<uint64_t>(vocabulary - 1))) + flag_bits + 7) / 8;
}

void append_stored(std::string& bytes, std::span<const Token> tokens, int token_bytes) {
  size_t at = bytes.size();
  const size_t end = at + (tokens.size() * token_bytes);
  // Each token is written as a whole word, whose spare bytes the next one overwrites.
  bytes.resize(end + sizeof(uint64_t));
  for (const Token& token : tokens) {
    const uint64_t word = (uint64_t{token.id} << flag_bits) | (token.scored ? scored_bit : 0) |
                          (token.starts_document ? starts_document_bit : 0);
    std::memcpy(&bytes[at], &word, sizeof word);
    at += token_bytes;
  }
  bytes.resize(end);
}

TokenStore::TokenStore(const Path& folder, const std::string& key, int token_bytes)
    : folder_(folder),
      key_(key),
      token_bytes_(token_bytes),
      lock_(made(folder)),
      files_{File{folder / "pieces"}, File{folder / "text"}, File{folder / "conversations"}} {
  try {
    load_checkpoint();
  } catch (const NewerFormat&) {
    throw;
  } catch (const Error&) {
    // Without a sound checkpoint, the work is simply done again.
    for (File& file : files_) file.saved_bytes = 0;
  }
  earlier_pieces_.open(files_[0].path, std::ios::binary);
}

void TokenStore::load_checkpoint() {
  const std::string bytes = read_file(folder_ / checkpoint_name);
  const std::string format = "checkpoint in " + folder_.string();
  BinaryReader reader(bytes, format);
  reader.expect_header(magic, version);
  for (File& file : files_) {
    file.saved_bytes = reader.number<int64_t>();
    if (file.saved_bytes > size_or_zero(file.path)) fail("{} is too short.", file.path.string());
  }
  if (reader.rest() != key_) fail("The {} is for other settings.", format);
}

void TokenStore::write_checkpoint() {
  std::string bytes(magic);
  append_number(bytes, version);
  for (const File& file : files_) append_number(bytes, file.bytes);
  write_file_durably(folder_ / checkpoint_name, bytes + key_);
  for (File& file : files_) file.saved_bytes = file.bytes;
  unsaved_bytes_ = 0;
  since_saved_ = {};
}

std::optional<PieceFacts> TokenStore::recall(uint64_t digest, bool continues, bool held_out) {
  if (writing_) return std::nullopt;
  if (files_[0].bytes + int64_t{sizeof(PieceFacts)} <= files_[0].saved_bytes) {
    const PieceFacts facts = read_facts(earlier_pieces_, files_[0].path);
    const File& file = file_for(facts);
    if (facts.digest == digest && facts.continues == continues && facts.held_out == held_out &&
        file.bytes + (int64_t{facts.tokens} * token_bytes_) <= file.saved_bytes) {
      count(facts);
      return facts;
    }
  }
  begin_writing();
  return std::nullopt;
}

void TokenStore::begin_writing() {
  earlier_pieces_.close();
  // First, so that no checkpoint vouches for bytes that are about to be replaced.
  write_checkpoint();
  for (File& file : files_) {
    file.out.open(file.path, std::ios::binary | std::ios::app);
    if (!file.out) fail_to("write", file.path);
    std::filesystem::resize_file(file.path, file.bytes);
  }
  writing_ = true;
}

int64_t TokenStore::count(const PieceFacts& facts) {
  const int64_t token_bytes = int64_t{facts.tokens} * token_bytes_;
  files_[0].bytes += sizeof facts;
  file_for(facts).bytes += token_bytes;
  return token_bytes + int64_t{sizeof facts};
}

void TokenStore::add(const PieceFacts& facts, std::string_view stored_tokens) {
  File& file = file_for(facts);
  if (!(file.out << stored_tokens)) fail_to("write", file.path);
  if (!files_[0].out.write(reinterpret_cast<const char*>(&facts), sizeof facts)) fail_to("write", files_[0].path);
  unsaved_bytes_ += count(facts);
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
  // Also whenever the work has doubled, so that a crash never loses most of it.
  const int64_t saved_bytes = files_[1].saved_bytes + files_[2].saved_bytes;
  if (since_saved_.seconds() > checkpoint_seconds || unsaved_bytes_ > std::max(saved_bytes, first_checkpoint_bytes)) {
    save();
  }
}

void TokenStore::finish() {
  if (!writing_) begin_writing();
  save();
  for (File& file : files_) file.out.close();
}

void TokenStore::each_piece(const std::function<void(const PieceFacts&)>& take) const {
  std::ifstream file(files_[0].path, std::ios::binary);
  for (int64_t at = 0; at < files_[0].bytes; at += sizeof(PieceFacts)) take(read_facts(file, files_[0].path));
}

TokenReader::TokenReader(const TokenStore& store, bool conversations)
    : path_(store.files_[conversations ? 2 : 1].path), token_bytes_(store.token_bytes_) {
  // Rows are short and scattered, so a buffer would read mostly what nobody wants.
  file_.rdbuf()->pubsetbuf(nullptr, 0);
  file_.open(path_, std::ios::binary);
  if (!file_) fail_to("read", path_);
}

void TokenReader::append_to(std::vector<Token>& tokens, const Extent& extent) {
  const int64_t size = extent.count * token_bytes_;
  bytes_.resize(size + sizeof(uint64_t));
  errno = 0;
  if (!file_.seekg(extent.first * token_bytes_).read(bytes_.data(), size)) fail_to("read", path_);
  const uint64_t mask = (uint64_t{1} << (8 * token_bytes_)) - 1;
  tokens.resize(tokens.size() + extent.count);
  size_t at = 0;
  for (Token& token : std::span(tokens).last(extent.count)) {
    const uint64_t word = number_at<uint64_t>(bytes_, at) & mask;
    token = {static_cast<uint32_t>(word >> flag_bits), (word & starts_document_bit) != 0, (word & scored_bit) != 0};
    at += token_bytes_;
  }
}

}  // namespace lullwork::preparing
