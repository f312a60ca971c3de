#include "core/volunteer/models/model_download.h"

#include <algorithm>

#include "core/base/files/mapped_file.h"
#include "core/base/text/translation.h"
#include "core/platform/system_settings.h"
#include "core/protocol/kept_model.h"
#include "core/protocol/refusal.h"
#include "core/volunteer/projects/project_client.h"

namespace lullwork {
namespace {

// Every volunteer wants the model in the same minute, and whole snapshots for all would fill the owner's connection.
constexpr int64_t max_unasked_blob_bytes = 64'000'000;
constexpr int64_t model_disk_reserve_bytes = 500'000'000;
// A project that is training deletes old weights, perhaps between the offer and the download.
constexpr int model_attempts = 3;

bool manifest_names(const Manifest& manifest, const Hash& hash) {
  const bool is_first = (manifest.random_start && manifest.random_start->snapshot == hash) ||
                        (manifest.hub && manifest.hub->snapshot == hash);
  return is_first || std::ranges::any_of(manifest.lines, [&](const WeightLine& line) {
           return line.head.hash == hash || std::ranges::count(line.base, hash, &BlobRef::hash) > 0 ||
                  std::ranges::count(line.chain, hash, &ChainLink::to) > 0;
         });
}

// A ModelCopier gets the blobs of one offer into a kept model's folder.
class ModelCopier {
 public:
  ModelCopier(ProjectClient& client, const Path& folder, const ModelOffer& offer, const ModelRequest& request)
      : client_(client), blobs_(KeptModel::blobs_in(folder)), request_(request), wanted_(offer.needed_blobs()) {
    if (request.with_first_weights && offer.first_weights) wanted_.push_back(*offer.first_weights);
    for (const BlobRef& blob : wanted_) {
      if (!blobs_.is_intact(blob.hash) && missing_.insert(blob.hash).second) total_bytes_ += blob.bytes;
    }
    // The cache may hold a second copy for a moment.
    if (const int64_t free = free_bytes_at(folder);
        total_bytes_ > 0 && 2 * total_bytes_ > free - model_disk_reserve_bytes) {
      throw ModelTooLarge(translate("work", "The model takes {}, and the disk has only {} free.")
                              .with(as_size(total_bytes_), as_size(free)));
    }
    if (request.unasked_bytes && total_bytes_ > *request.unasked_bytes) refuse_unasked();
  }

  const std::vector<BlobRef>& wanted() const { return wanted_; }
  bool has(const BlobRef& blob) const { return !missing_.contains(blob.hash); }
  void report(int64_t more_bytes) const {
    request_.on_bytes(std::min(done_bytes_ + more_bytes, total_bytes_), total_bytes_);
  }

  void download(const BlobRef& blob, const BlobFolder& folder) const {
    if (request_.unasked_bytes && !has(blob) && blob.bytes > max_unasked_blob_bytes) refuse_unasked();
    client_.download(blob, folder, [&](int64_t done) { report(done); });
  }

  void take(const BlobRef& blob, const Path& file) {
    if (!has(blob) && blobs_.add(MappedFile(file).bytes()) == blob) count(blob);
  }

  void download_the_rest() {
    for (const BlobRef& blob : wanted_) {
      if (has(blob)) continue;
      download(blob, blobs_);
      count(blob);
    }
  }

 private:
  [[noreturn]] static void refuse_unasked() { throw ModelTooLarge("The model is too large to be fetched unasked."); }

  void count(const BlobRef& blob) {
    missing_.erase(blob.hash);
    done_bytes_ += blob.bytes;
    report(0);
  }

  ProjectClient& client_;
  BlobFolder blobs_;
  const ModelRequest& request_;
  std::vector<BlobRef> wanted_;
  std::set<Hash> missing_;
  int64_t total_bytes_ = 0;
  int64_t done_bytes_ = 0;
};

// The window may be copying the same model unasked.
void wait_for_lock(const Path& folder, const std::stop_token& stop, std::optional<FolderLock>& lock) {
  while (!lock) {
    try {
      lock.emplace(folder);
    } catch (const FolderInUse&) {
      if (!sleep_for(0.2, stop)) throw Stopped();
    }
  }
}

void copy_model(ProjectClient& client, const Path& folder, const ModelRequest& request,
                const std::function<void(ModelCopier&)>& take_shortcuts) {
  for (int attempt = 1;; ++attempt) {
    const ModelOffer offer = client.model_offer();
    make_folder(folder);
    std::optional<FolderLock> lock;
    wait_for_lock(folder, request.stop, lock);
    try {
      ModelCopier copier(client, folder, offer, request);
      take_shortcuts(copier);
      copier.download_the_rest();
      return KeptModel::commit(folder, offer);
    } catch (const Refusal& refusal) {
      if (!refusal.is(RefusalCode::not_found) || attempt == model_attempts) throw;
    }
  }
}

}  // namespace

void download_model(VolunteerContext& volunteer, Membership& project, const ModelRequest& request) {
  const CombinedStop stop(request.stop, project.retired());
  ProjectClient client = project.client(volunteer.transports, stop.token());
  client.read_as(volunteer.identity);
  if (!project.redeem_invite(client, volunteer.identity)) throw NotAdmitted(project.why_not_admitted(), true);
  const auto from_cache = [&](ModelCopier& copier) {
    const Manifest manifest = client.manifest();
    std::vector<BlobRef> known = copier.wanted();
    std::erase_if(known, [&](const BlobRef& blob) { return !manifest_names(manifest, blob.hash); });
    if (std::ranges::all_of(known, [&](const BlobRef& blob) { return copier.has(blob); })) return;
    const auto on_bytes = [&](int64_t done, int64_t) { copier.report(done); };
    FetchContext context{
        .manifest = manifest,
        .download = [&](const BlobRef& blob, const BlobFolder& folder) { copier.download(blob, folder); },
        .on_progress = [&] { copier.report(0); },
        .stop = stop.token()};
    const WebAccess web{volunteer.web_options(), on_bytes, log_nowhere, stop.token()};
    if (volunteer.settings.current().download_from_hub) context.hub = web;
    context.mirrors = MirrorAccess{web, client.address(), [&](const Hash& hash) { return client.address_of(hash); }};
    const std::shared_ptr<const UnitInputs> inputs = project.cache().fetch(known, context);
    for (const BlobRef& blob : known) copier.take(blob, inputs->files.at(blob.hash));
  };
  copy_model(client, volunteer.home.model_of(project.key()), request, from_cache);
  volunteer.is_wanted(project) ? project.refresh_totals() : project.drop_inputs();
  volunteer.refresh_kept_models();
}

void download_model(const Home& home, const Invite& invite, const ModelRequest& request) {
  const Preferences preferences = SettingsFile(home.settings_file()).current();
  NetworkAccess network;
  network.configure(network_settings_of(preferences, system_proxy()));
  ProjectClient client(invite, network.transports(), request.stop,
                       KnownProject::unsaved_copy(invite, home.record_of(invite.project_key)));
  if (home.has_identity()) client.read_as(home.existing_identity());
  const auto from_cache = [&](ModelCopier& copier) {
    for (const BlobRef& blob : copier.wanted()) {
      const Path file = ProjectCache::inputs_in(home.cache_of(invite.project_key)) / blob.hash.hex();
      if (size_or_zero(file) == blob.bytes) copier.take(blob, file);
    }
  };
  copy_model(client, home.model_of(invite.project_key), request, from_cache);
}

std::vector<KeptModelView> list_kept_models(const Home& home) {
  std::vector<KeptModelView> models;
  std::error_code absent;
  for (const Path& folder : std::filesystem::directory_iterator(home.models_folder(), absent)) {
    try {
      const KeptModel model(folder);
      const ModelOffer& offer = model.offer();
      models.push_back({PublicKey(folder.filename().string()), offer.name, offer.round, offer.finished,
                        model.disk_bytes(), model.first_weights().has_value(), offer.router.has_value()});
    } catch (const Error&) {
      continue;
    }
  }
  std::ranges::sort(models, {}, &KeptModelView::name);
  return models;
}

}  // namespace lullwork
