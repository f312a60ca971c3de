// Feeds the BPE learner a sample that is spread evenly over a corpus.
#include "core/base/error.h"
#include "core/corpus/preparing/distinct_reader.h"
#include "core/tokenizer/learn_bpe.h"

namespace lullwork {
namespace {

constexpr double sample_bytes = 48e6;
// Readers tell their progress only now and then.
constexpr double head_start_bytes = 4e6;
// The rest is for the merging.
constexpr double reading_share = 0.8;

}  // namespace

void learn_tokenizer(const std::vector<Path>& data, int64_t size, const Path& folder, const CorpusWatch& watch,
                     const ReadOptions& reading) {
  const std::vector<SourceFile> files = find_files(data, reading);
  BpeLearner learner;
  double allowed_bytes = head_start_bytes;
  int64_t taken_bytes = 0;
  const auto keep = [&](const preparing::Piece& piece) {
    if (piece.record.in_test_split || files[piece.file].split == DataSplit::test) return;
    if (static_cast<double>(taken_bytes) > allowed_bytes) return;
    taken_bytes += preparing::text_bytes(piece.record);
    learner.add(piece.record.text);
    for (const Message& message : piece.record.messages) {
      learner.add(message.reasoning);
      learner.add(message.content);
    }
  };
  const auto progress = [&](double done) {
    allowed_bytes = head_start_bytes + (done * sample_bytes);
    watch.progress(reading_share * done);
  };
  preparing::DistinctReader reader(files, {keep, [](size_t, const Dropped&) {}}, {progress, watch.stop});
  for (size_t file = 0; file < files.size(); ++file) reader.read(file);
  if (taken_bytes == 0) {
    fail("There is no text in {}{}.", files.at(0).path.string(), files.size() > 1 ? " or the other files" : "");
  }
  make_folder(folder);
  learner.save(size, folder, watch.stop);
  watch.progress(1);
}

}  // namespace lullwork
