#include "core/owner/create/add_data.h"

#include <algorithm>
#include <cmath>

#include "core/base/files/durable_files.h"
#include "core/corpus/tokenized_corpus.h"
#include "core/crypto/sha256.h"
#include "core/owner/admin/administration.h"
#include "core/owner/models/model_origins.h"
#include "core/owner/project/project_folder.h"

namespace lullwork {
namespace {

// The earlier data keeps at least half of the rows by default, so that the model does not forget it.
constexpr double max_default_share = 0.5;

Path work_folder_in(const Path& project) {
  Path folder = project / ".lullwork-add-data";
  make_folder(folder);
  return folder;
}

void require_addable(const MethodSpec& method) {
  if (method.traits().averages_deltas) return;
  std::vector<std::string> names;
  for (const AnyMethodSpec& other : all_methods()) {
    if (other->traits().averages_deltas) names.push_back(other->name());
  }
  fail("Data cannot be added under the method {}, only under {}. Start a new project from this one with --model.",
       method.name(), joined(names, ", "));
}

// Holds the lock that keeps two additions apart, and the prepared data that it changes.
class DataAdder {
 public:
  DataAdder(const Path& folder, const CreationMonitor& monitor)
      : monitor_(monitor), work_(work_folder_in(folder)), lock_(work_), project_(folder), administration_(folder) {
    std::tie(settings_at_init_, data_) = read_prepared(ProjectFolder::prepared_in(folder));
  }

  AddedData add(const NewData& request) {
    const bool was_interrupted = !data_.additions.empty() && data_.additions.back().is_pending;
    if (was_interrupted) tell_ledger();
    const std::vector<DataPath> paths = find_data(request.data, request.held_out, monitor_);
    const ScratchFolder tokens(work_);
    const TokenizedCorpus corpus(source_of(paths, request.read_options), TokenizedCorpus::Split::addition,
                                 tokens.path(), monitor_.observer_for("Reading the data"));
    if (corpus.report().conversations > 0 && !settings().model.separate_documents) {
      fail(
          "This project was made for plain text, so conversations in one row would see each other. Start a new "
          "project from this one with --model.");
    }
    const Rows training = write_training(corpus);
    const Rows held_out = corpus.write_held_out(settings().model, blobs(), {.stop = monitor_.stop});
    const Hash content = content_of(training);
    if (std::ranges::count(data_.additions, content, &DataAddition::content) > 0) {
      fail("This data has been added already{}.",
           was_interrupted ? ", by a command that was interrupted and is now complete" : "");
    }

    AddedData added{corpus.report(), pinned_addresses(paths), corpus.training_tokens(), corpus.held_out_tokens()};
    const ProjectStatus status = project_.status();
    const int64_t target = plan_reading(request, status, corpus.training_rows() * settings().model.context, added);
    blend_in(training, held_out, status.tokens, added.share, paths.front().name);
    std::ranges::copy(added.pinned_addresses, std::back_inserter(data_.data_sets));
    data_.additions.push_back({content, target, true});
    if (monitor_.stop.stop_requested()) throw Stopped();
    save();
    added.controls = tell_ledger();
    return added;
  }

 private:
  const ProjectSettings& settings() const { return project_.settings(); }
  BlobFolder blobs() const { return ProjectFolder::blobs_in(project_.path()); }
  // A trained model reads its data twice by default, and a model that starts from scratch reads it once.
  int64_t usual_passes() const { return settings().base_model.empty() ? 1 : 2; }

  CorpusSource source_of(const std::vector<DataPath>& paths, const ReadOptions& read_options) const {
    CorpusSource source{.tokenizer = Tokenizer::from_folder(ProjectFolder::tokenizer_in(project_.path())),
                        .context = settings().model.context,
                        .read_options = read_options,
                        .trained_shards = training_shards_of(data_.ancestors)};
    std::ranges::move(project_.training_shards(), std::back_inserter(source.trained_shards));
    for (const DataPath& path : paths) (path.is_held_out ? source.held_out : source.data).push_back(path.local);
    source.read_options.reads_preferences = settings().method->preparation().has_pairs();
    return source;
  }

  Rows write_training(const TokenizedCorpus& corpus) const {
    const ShardConfig config{settings().model, usual_passes() * corpus.training_tokens(),
                             settings().method->shard_sizing(settings()).rows_per_shard,
                             static_cast<uint64_t>(settings().seed)};
    return corpus.write_training(config, blobs(), monitor_.observer_for("Cutting shards"));
  }

  static Hash content_of(const Rows& rows) {
    std::string hashes;
    for (const RowRange& range : rows) hashes += range.shard.hex();
    return sha256(hashes);
  }

  // Chooses the share and counts the passes. Returns the project's new target.
  int64_t plan_reading(const NewData& request, const ProjectStatus& status, int64_t pass_tokens,
                       AddedData& added) const {
    const int64_t wanted = usual_passes() * pass_tokens;
    const int64_t left = std::max<int64_t>(0, status.target_tokens - status.tokens);
    const int64_t more = request.tokens.value_or(
        std::max<int64_t>(wanted, std::llround(static_cast<double>(wanted) / max_default_share) - left));
    if (left + more == 0) fail<UsageError>("The project has no tokens left to train on. Raise --tokens.");
    const auto remaining = static_cast<double>(left + more);
    added.share = request.share.value_or(std::min(max_default_share, static_cast<double>(wanted) / remaining));
    added.passes = added.share * remaining / static_cast<double>(pass_tokens);
    return status.target_tokens + more;
  }

  void blend_in(const Rows& training, const Rows& held_out, int64_t tokens_done, double share,
                const std::string& name) {
    data_.training =
        blend_from(tokens_done / settings().model.context, data_.training, training, share, settings().recipe.steps);
    if (held_out.empty()) return;
    if (data_.sources.empty()) data_.sources.push_back({"original", data_.held_out});
    std::vector<std::string> names(data_.sources.size());
    std::ranges::transform(data_.sources, names.begin(), &NamedRows::name);
    if (names.size() < max_data_sources) data_.sources.push_back({unused_name(name, names), held_out});
    data_.held_out = blend_once({{data_.held_out, 1 - share}, {held_out, share}});
  }

  void save() const { write_prepared(ProjectFolder::prepared_in(project_.path()), settings_at_init_, data_); }

  // Both commands may be repeated without harm.
  ProjectControls tell_ledger() {
    DataAddition& addition = data_.additions.back();
    if (const int64_t more = addition.target_tokens - administration_.controls().target_tokens; more > 0)
      administration_.extend(more);
    ProjectControls controls = administration_.use_added_data();
    addition.is_pending = false;
    save();
    return controls;
  }

  const CreationMonitor& monitor_;
  Path work_;
  FolderLock lock_;
  ProjectFolder project_;
  Administration administration_;
  ProjectSettings settings_at_init_;
  PreparedData data_;
};

}  // namespace

AddedData add_data(const Path& project, const NewData& request, const CreationMonitor& monitor) {
  require_addable(*ProjectFolder(project).settings().method);
  return DataAdder(project, monitor).add(request);
}

}  // namespace lullwork
