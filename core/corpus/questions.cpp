#include "core/corpus/questions.h"

#include <algorithm>
#include <map>

#include "core/base/error.h"

namespace lullwork {

Questions read_questions(const std::vector<Path>& paths, ReadOptions options, int64_t limit,
                         const std::stop_token& stop) {
  options.reads_choices = true;
  std::vector<SourceFile> files = find_files(paths, options);
  std::erase_if(files,
                [](const SourceFile& file) { return file.split == DataSplit::train || file.skip_reason != nullptr; });
  std::ranges::sort(files, {}, &SourceFile::path);
  // The second list has the records that their own file marks as a test split.
  std::array<std::vector<Record>, 2> lists;
  const auto keep = [&](Record record) {
    std::vector<Record>& list = lists.at(record.in_test_split ? 1 : 0);
    if (std::ssize(list) == limit) return;
    if (std::ssize(list) == max_questions)
      fail("The data has more than {} questions. Ask only the first with --limit.", with_commas(max_questions));
    list.push_back(std::move(record));
  };
  // Each reason has a count, and the place of its first record.
  std::map<std::string, std::pair<int64_t, std::string>> drops;
  for (const SourceFile& file : files) {
    const auto drop = [&](const Dropped& dropped) {
      auto& [count, place] = drops[dropped.reason];
      if (count++ > 0) return;
      place = file.path.string() + (dropped.line > 0 ? formatted(", line {}", dropped.line) : "") +
              (dropped.detail.empty() ? "" : ": " + dropped.detail);
    };
    read_records(file, {keep, drop}, stop);
  }
  Questions questions{std::move(lists.at(lists[1].empty() ? 0 : 1))};
  for (const auto& [reason, drop] : drops)
    questions.notes +=
        printable(formatted("Dropped {}: {}, first in {}\n", with_commas(drop.first), reason, drop.second));
  if (questions.records.empty())
    fail("There is no multiple-choice question in {}.\n{}", paths.at(0).string(), trimmed(questions.notes));
  return questions;
}

}  // namespace lullwork
