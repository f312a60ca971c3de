#include "core/corpus/check_corpus.h"

#include <algorithm>
#include <numeric>

#include "core/corpus/preparing/tokenizing_pipeline.h"

namespace lullwork {
namespace {

using namespace preparing;

// The largest files may hold nearly all the data, so each of them is sampled. Of the others, a few stand for all.
constexpr size_t large_files = 3;
constexpr int64_t sample_bytes_per_file = 4'000'000;
constexpr int64_t sample_bytes_of_other_files = 4'000'000;
constexpr int64_t max_other_files = 2000;

std::vector<bool> mark_largest(const std::vector<int64_t>& sizes) {
  std::vector<size_t> order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t file) { return sizes[file]; });
  order.resize(std::min(order.size(), large_files));
  std::vector<bool> large(sizes.size());
  for (const size_t file : order) large[file] = true;
  return large;
}

}  // namespace

CorpusReport check_corpus(const CorpusSource& source, const ProgressObserver& observer,
                          const std::function<void(const Record&)>& on_record) {
  const CorpusFiles files = files_of(source);
  TokenizingPipeline pipeline(source, files, observer, {.on_record = on_record});
  pipeline.read_all();
  return pipeline.flush().report();
}

CorpusReport estimate_corpus(const CorpusSource& source, const std::stop_token& stop) {
  const CorpusFiles files = files_of(source);
  std::vector<int64_t> sizes;
  sizes.reserve(files.all.size());
  for (const SourceFile& file : files.all) sizes.push_back(file.skip_reason != nullptr ? 0 : size_or_zero(file.path));
  const std::vector<bool> large = mark_largest(sizes);

  TokenizingPipeline pipeline(source, files, {.stop = stop});
  std::vector<FileWeight> weights(sizes.size());
  int64_t other_bytes = 0;
  int64_t sampled_bytes = 0;
  int64_t sampled_files = 0;
  for (size_t file = 0; file < sizes.size(); ++file) {
    if (large[file]) {
      weights[file].within = 1 / pipeline.read(file, sample_bytes_per_file);
      continue;
    }
    other_bytes += sizes[file];
    if (sampled_bytes > sample_bytes_of_other_files || sampled_files == max_other_files) continue;
    weights[file].within = 1 / pipeline.read(file, sample_bytes_per_file);
    sampled_bytes += sizes[file];
    ++sampled_files;
  }
  for (size_t file = 0; file < sizes.size() && sampled_bytes > 0; ++file) {
    if (!large[file]) weights[file].among = static_cast<double>(other_bytes) / static_cast<double>(sampled_bytes);
  }
  return pipeline.flush().report(weights);
}

}  // namespace lullwork
