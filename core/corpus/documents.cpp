#include "core/corpus/documents.h"

#include "core/base/error.h"
#include "core/corpus/text_encoding.h"

namespace lullwork {
namespace fs = std::filesystem;
namespace {

std::optional<std::string> read_text(const Path& path) {
  if (fs::file_size(path) > max_text_file_bytes)
    fail("{} is larger than 1 GiB. Split it into smaller files.", path.string());
  std::string bytes = read_file(path);
  try {
    return decode_text(std::move(bytes));
  } catch (const Error& error) {
    fail("Cannot read {} as text. {}", path.string(), error.what());
  }
}

}  // namespace

void read_documents(const std::vector<SourceFile>& files, const Log& log,
                    const std::function<void(std::string_view text)>& take) {
  std::vector<Path> skipped;
  bool found_text = false;
  for (const SourceFile& file : files) {
    const std::optional<std::string> text = read_text(file.path);
    if (!text && file.named) {
      fail("{} is not plain text: it holds zero bytes. Unpack it, or save it as UTF-8 text.", file.path.string());
    }
    if (!text) {
      skipped.push_back(file.path);
    } else if (!text->empty()) {
      found_text = true;
      take(*text);
    }
  }
  if (!skipped.empty()) {
    log(formatted("Skipped files that are not plain text: {}, such as {}.", skipped.size(), skipped[0].string()));
  }
  if (!found_text)
    fail("There is no text in {}{}.", files.at(0).path.string(), files.size() > 1 ? " or the other files" : "");
}

}  // namespace lullwork
