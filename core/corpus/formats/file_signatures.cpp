#include "core/corpus/formats/file_signatures.h"

#include <array>

#include "core/corpus/formats/read_errors.h"
#include "core/corpus/text_encoding.h"

namespace lullwork::formats {
namespace {

using namespace std::string_view_literals;

struct FileSignature {
  std::string_view bytes;
  const char* name;
  const char* advice;
  size_t offset = 0;
};

constexpr const char* unpack_advice = "Unpack it first.";
constexpr const char* parquet_advice = "Save it as Parquet or JSONL.";

// No text file begins with any of these signatures.
constexpr std::array file_signatures = std::to_array<FileSignature>({
    {"%PDF-", "a PDF", "Save its text as a plain text file."},
    {"{\\rtf1", "an RTF document", "Save it as plain text."},
    {"\xD0\xCF\x11\xE0", "an old Office file (xls or doc)", "Save it as CSV or plain text."},
    {"version https://git-lfs.github.com/spec/", "a Git LFS pointer", "Fetch the real file with `git lfs pull`."},
    {"PK\3\4", "a zip archive", unpack_advice},
    {"PK\5\6", "a zip archive", unpack_advice},
    {"\3757zXZ", "an xz archive", unpack_advice},
    {"1AY&SY", "a bzip2 archive", unpack_advice, 4},
    {"7z\xBC\xAF", "a 7z archive", unpack_advice},
    {"Rar!\x1A", "a RAR archive", unpack_advice},
    {"\x04\x22\x4D\x18", "an LZ4 archive", unpack_advice},
    {"ustar\0"sv, "a tar archive", unpack_advice, 257},
    {"ustar  \0"sv, "a tar archive", unpack_advice, 257},
    {"PAR1\x15", "a packed Parquet file", unpack_advice},
    {"ARROW1\0"sv, "an Arrow file", parquet_advice},
    {"\xFF\xFF\xFF\xFF", "an Arrow file", parquet_advice},
    {"SQLite format 3\0"sv, "an SQLite database", "Export its table as CSV or JSONL."},
});

[[noreturn]] void refuse_file(const char* name, const char* advice) {
  throw UnusableFile(name, formatted("It is {}. {}", name, advice));
}

bool is_text_in(const std::string& encoding, std::string_view first_block) {
  try {
    return looks_like_text(TextDecoder(encoding).decode(std::string(first_block), false));
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

bool is_parquet(std::string_view first_block) {
  return first_block.starts_with("PAR1") && (first_block.starts_with("PAR1\x15") || !looks_like_text(first_block));
}

void require_text(std::string_view first_block, const std::string& encoding) {
  if (first_block.starts_with("PK\3\4")) {
    const auto holds = [&](std::string_view name) { return first_block.find(name) != std::string_view::npos; };
    if (holds("xl/workbook") || holds("xl/worksheets/"))
      refuse_file("an Excel workbook (xlsx)", "Save the sheet as CSV.");
    if (holds("word/document")) refuse_file("a Word document (docx)", "Save it as plain text.");
    if (holds("vnd.oasis.opendocument")) refuse_file("an OpenDocument file", "Save it as CSV or plain text.");
  }
  for (const FileSignature& signature : file_signatures) {
    if (first_block.substr(std::min(signature.offset, first_block.size())).starts_with(signature.bytes)) {
      refuse_file(signature.name, signature.advice);
    }
  }
  if (looks_like_text(first_block) || (!encoding.empty() && is_text_in(encoding, first_block))) return;
  refuse_file("a binary file",
              "Use plain text, JSONL, JSON, CSV, TSV or Parquet. If it is text, such as UTF-16LE without a byte order "
              "mark, name its encoding with --encoding NAME.");
}

}  // namespace lullwork::formats
