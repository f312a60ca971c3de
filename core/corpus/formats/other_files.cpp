#include "core/corpus/formats/other_files.h"

#include <array>

#include "core/corpus/formats/problems.h"
#include "core/corpus/text_encoding.h"

namespace lullwork::formats {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view bytes;
  const char* name;
  const char* advice;
  size_t offset = 0;
};

constexpr const char* unpack = "Unpack it first.";
constexpr const char* as_parquet = "Save it as Parquet or JSONL.";

// No text begins as any of these does.
constexpr std::array signatures = std::to_array<Signature>({
    {"%PDF-", "a PDF", "Save its text as a plain text file."},
    {"{\\rtf1", "an RTF document", "Save it as plain text."},
    {"\xD0\xCF\x11\xE0", "an old Office file (xls or doc)", "Save it as CSV or plain text."},
    {"version https://git-lfs.github.com/spec/", "a Git LFS pointer", "Fetch the real file with `git lfs pull`."},
    {"PK\3\4", "a zip archive", unpack},
    {"PK\5\6", "a zip archive", unpack},
    {"\3757zXZ", "an xz archive", unpack},
    {"1AY&SY", "a bzip2 archive", unpack, 4},
    {"7z\xBC\xAF", "a 7z archive", unpack},
    {"Rar!\x1A", "a RAR archive", unpack},
    {"\x04\x22\x4D\x18", "an LZ4 archive", unpack},
    {"ustar\0"sv, "a tar archive", unpack, 257},
    {"ustar  \0"sv, "a tar archive", unpack, 257},
    {"PAR1\x15", "a packed Parquet file", unpack},
    {"ARROW1\0"sv, "an Arrow file", as_parquet},
    {"\xFF\xFF\xFF\xFF", "an Arrow file", as_parquet},
    {"SQLite format 3\0"sv, "an SQLite database", "Export its table as CSV or JSONL."},
});

[[noreturn]] void refuse(const char* name, const char* advice) {
  throw NotData(name, formatted("It is {}. {}", name, advice));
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
    if (holds("xl/workbook") || holds("xl/worksheets/")) refuse("an Excel workbook (xlsx)", "Save the sheet as CSV.");
    if (holds("word/document")) refuse("a Word document (docx)", "Save it as plain text.");
    if (holds("vnd.oasis.opendocument")) refuse("an OpenDocument file", "Save it as CSV or plain text.");
  }
  for (const Signature& signature : signatures) {
    if (first_block.substr(std::min(signature.offset, first_block.size())).starts_with(signature.bytes)) {
      refuse(signature.name, signature.advice);
    }
  }
  if (looks_like_text(first_block) || (!encoding.empty() && is_text_in(encoding, first_block))) return;
  refuse("a binary file",
         "Use plain text, JSONL, JSON, CSV, TSV or Parquet. If it is text, such as UTF-16LE without a byte order "
         "mark, name its encoding with --encoding NAME.");
}

}  // namespace lullwork::formats
