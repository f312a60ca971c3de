#include "core/corpus/preparing/corpus_files.h"

#include <algorithm>
#include <set>

#include "core/base/error.h"

namespace lullwork::preparing {

CorpusFiles held_out_files_of(const std::vector<Path>& paths, const ReadOptions& read_options) {
  CorpusFiles files{.all = find_files(paths, read_options), .owner_chose = true};
  for (SourceFile& file : files.all) {
    if (file.split == DataSplit::train) file.skip_reason = "a train split, which is no fair test";
  }
  files.held_out = files.all.size();
  return files;
}

CorpusFiles files_of(const CorpusSource& source) {
  CorpusFiles files = source.held_out.empty() ? CorpusFiles() : held_out_files_of(source.held_out, source.read_options);
  // The held-out paths are numbered after those of the data.
  for (SourceFile& file : files.all) file.source += source.data.size();
  std::vector<SourceFile> data = find_files(source.data, source.read_options);
  const auto real_path = [](const SourceFile& file) { return std::filesystem::canonical(file.path); };
  if (files.owner_chose) {
    std::set<Path> in_data;
    for (const SourceFile& file : data) in_data.insert(real_path(file));
    std::erase_if(files.all, [&](const SourceFile& file) {
      return file.skip_reason != nullptr && in_data.contains(real_path(file));
    });
    std::set<Path> taken;
    for (const SourceFile& file : files.all) taken.insert(real_path(file));
    std::erase_if(data, [&](const SourceFile& file) { return taken.contains(real_path(file)); });
  }
  if (data.empty()) fail("Every file of the data is also held out, which leaves nothing to train on.");
  const auto is_test = [](const SourceFile& file) { return file.split == DataSplit::test; };
  const auto others = std::ranges::stable_partition(data, is_test);
  files.held_out = files.owner_chose ? files.all.size() : data.size() - others.size();
  for (SourceFile& file : data) {
    if (files.owner_chose && is_test(file)) file.skip_reason = unused_test_split;
    files.all.push_back(std::move(file));
  }
  return files;
}

}  // namespace lullwork::preparing
