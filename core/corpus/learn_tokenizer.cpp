#include "core/corpus/learn_tokenizer.h"

#include "core/base/error.h"
#include "core/corpus/preparing/deduplicating_reader.h"
#include "core/tokenizer/bpe_learner.h"

namespace lullwork {
namespace {

// The learner gets a sample of about this size, which is spread evenly over the corpus.
constexpr double tokenizer_sample_bytes = 48e6;
// The sample may run this far ahead, because readers report their progress only now and then.
constexpr double head_start_bytes = 4e6;
// Reading counts for this fraction of the progress, and learning the merges for the rest.
constexpr double reading_share = 0.8;

}  // namespace

void learn_tokenizer(const std::vector<Path>& data, int64_t size, const Path& folder, const ProgressObserver& observer,
                     const ReadOptions& read_options) {
  const std::vector<SourceFile> files = find_files(data, read_options);
  BpeLearner learner;
  double allowed_bytes = head_start_bytes;
  int64_t taken_bytes = 0;
  const auto keep = [&](const preparing::Chunk& chunk) {
    if (chunk.record.in_test_split || files[chunk.file].split == DataSplit::test) return;
    if (static_cast<double>(taken_bytes) > allowed_bytes) return;
    taken_bytes += preparing::text_bytes(chunk.record);
    learner.add(chunk.record.text);
    for (const Message& message : chunk.record.messages) {
      learner.add(message.reasoning);
      learner.add(message.content);
    }
  };
  const auto progress = [&](double done) {
    allowed_bytes = head_start_bytes + (done * tokenizer_sample_bytes);
    observer.progress(reading_share * done);
  };
  preparing::DeduplicatingReader reader(files, {keep, [](size_t, const Dropped&) {}}, {progress, observer.stop});
  for (size_t file = 0; file < files.size(); ++file) reader.read(file);
  if (taken_bytes == 0) {
    fail("There is no text in {}{}.", files.at(0).path.string(), files.size() > 1 ? " or the other files" : "");
  }
  make_folder(folder);
  learner.save(size, folder, observer.stop);
  observer.progress(1);
}

}  // namespace lullwork
