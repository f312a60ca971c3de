#include "core/owner/create_project.h"

#include <algorithm>

#include "core/corpus/documents.h"
#include "core/corpus/sharding.h"
#include "core/owner/project_folder.h"
#include "core/tensors/safetensors.h"

namespace lullwork {
namespace {

// With less, there is nothing to learn but the text by heart.
constexpr int64_t min_training_rows = 64;
// The server measures all of it at the end, perhaps on a CPU.
constexpr int64_t max_held_out_tokens = 1'000'000;
// Beyond this many differently cut passes, the rows repeat as they are.
constexpr int64_t max_passes = 4;
constexpr int64_t wanted_shards = 4096;

// A file that is held out is not trained on, even where it lies in a folder of the data.
std::vector<SourceFile> without(std::vector<SourceFile> files, const std::vector<SourceFile>& others) {
  std::set<Path> taken;
  for (const SourceFile& other : others) taken.insert(std::filesystem::canonical(other.path));
  std::erase_if(files, [&](const SourceFile& file) { return taken.contains(std::filesystem::canonical(file.path)); });
  if (files.empty()) fail("Every file of the data is also held out, which leaves nothing to train on.");
  return files;
}

void require_enough(const CorpusSize& size, const ModelShape& model) {
  const int64_t needed = min_training_rows * model.context;
  if (size.training_tokens < needed) {
    fail("There is too little text: {} tokens to train on, and this model needs at least {}. Add more text.",
         with_commas(size.training_tokens), with_commas(needed));
  }
  if (size.held_out_tokens < model.context) {
    fail("There is too little held-out text: {} tokens, and this model needs at least {}.",
         with_commas(size.held_out_tokens), with_commas(model.context));
  }
}

Cut training_cut(const ProjectSettings& settings, int64_t tokens) {
  const int64_t passes = std::min(max_passes, ((settings.tokens - 1) / tokens) + 1);
  // About one unit to a shard, so that a volunteer fetches little more than it trains on.
  const int64_t unit_rows = settings.recipe.rows_per_step * settings.recipe.steps / settings.volunteers;
  const int64_t all_rows = passes * tokens / settings.model.context;
  return {.end = tokens,
          .passes = passes,
          .rows_per_shard = std::max(unit_rows, (all_rows / wanted_shards) + 1),
          .seed = static_cast<uint64_t>(settings.seed)};
}

}  // namespace

CorpusSize create_project(const NewProject& project, const Log& log, const std::stop_token& stop) {
  const ProjectSettings& settings = project.settings;
  const std::vector<SourceFile> held_out_files =
      project.held_out.empty() ? std::vector<SourceFile>() : find_files(project.held_out);
  const std::vector<SourceFile> training_files = without(find_files(project.data), held_out_files);
  StagedFolder folder(project.folder);
  const BlobFolder blobs = ProjectFolder::blobs_in(folder.path());
  CorpusSize size;
  PreparedData data;
  {
    TokenSpool spool(folder.path());
    const auto add_document = [&](std::string_view text) {
      if (stop.stop_requested()) throw Stopped();
      spool.add_document(text);
    };
    read_documents(training_files, log, add_document);
    size.training_tokens = spool.size();
    if (held_out_files.empty()) {
      size.training_tokens -= std::min(max_held_out_tokens, spool.size() / 10);
    } else {
      read_documents(held_out_files, log, add_document);
    }
    size.held_out_tokens = spool.size() - size.training_tokens;
    require_enough(size, settings.model);

    log(formatted("Cutting {} tokens into shards.", with_commas(spool.size())));
    data.training = write_shards(spool, training_cut(settings, size.training_tokens), settings.model, blobs, stop);
    data.held_out =
        write_shards(spool, {.first = size.training_tokens, .end = spool.size()}, settings.model, blobs, stop);
  }
  data.first_weights =
      blobs.add(encode_safetensors(random_weights(settings.model, settings.recipe.deviation, settings.seed))).hash;
  ProjectFolder::initialise(folder.path(), settings, data);
  if (stop.stop_requested()) throw Stopped();
  folder.commit();
  return size;
}

}  // namespace lullwork
