#include "core/volunteer/work/session/input_fetcher.h"

#include "core/base/text/translation.h"
#include "core/volunteer/work/session/work_requester.h"

namespace lullwork {

FetchContext InputFetcher::fetch_context(ProjectClient& client, const std::stop_token& stop,
                                         const TransferCallback& on_bytes) const {
  VolunteerContext& volunteer = session_.volunteer;
  const auto download = [&client, on_bytes](const BlobRef& blob, const BlobFolder& folder) {
    client.download(blob, folder, [&](int64_t done) { on_bytes(done, blob.bytes); });
  };
  FetchContext context{.manifest = session_.manifest,
                       .download = download,
                       .log = [&volunteer](const std::string& line) { volunteer.log(line); },
                       .stop = stop};
  // In a rehearsal the server is on this PC, so no other source can be faster.
  if (!volunteer.options.overrides.rehearsal) {
    const WebAccess web{volunteer.web_options(), on_bytes, context.log, stop};
    if (volunteer.settings.current().download_from_hub) context.hub = web;
    context.mirrors =
        MirrorAccess{web, client.address(), [&client](const Hash& hash) { return client.address_of(hash); }};
  }
  return context;
}

void InputFetcher::fetch(LeasedUnit& leased, Heartbeat& heartbeat) {
  const Unit& unit = leased.unit();
  // The unit's own weight lines count as the manifest's until the next manifest replaces them.
  std::vector<WeightLine>& lines = session_.manifest.lines;
  lines.insert(lines.end(), unit.lines.begin(), unit.lines.end());
  FetchContext context = fetch_context(session_.client, session_.stop, [&](int64_t done, int64_t bytes) {
    heartbeat.record_progress();
    leased.mark_active();
    status_.show(Activity::downloading, translate("work", "Downloading for {}: {} of {}.")
                                            .with(session_.project_name(), as_size(done), as_size(bytes)));
  });
  context.on_progress = [&] { heartbeat.record_progress(); };
  if (context.hub) {
    context.hub->on_wait = [&](const std::string& sentence) {
      heartbeat.record_progress();
      status_.show(Activity::downloading, sentence);
    };
  }
  status_.show(Activity::downloading,
               translate("work", "Getting the newest model of {}.").with(session_.project_name()));
  // The previous unit's inputs are held until now, since the new weights are computed from them.
  inputs_ = session_.project->cache().fetch(unit.inputs, context);
  prefetched_.clear();
}

std::jthread InputFetcher::prefetch(const Unit& unit, const Permit& permit) {
  const std::vector<BlobRef> shards = shards_to_prefetch(unit);
  ResourceNeeds needs = needs_of(unit, session_.manifest);
  for (const BlobRef& shard : shards) needs.costs.disk_bytes += shard.bytes;
  if (shards.empty() || !why_needs_are_unmet(session_, needs, permit).empty()) return {};
  const JobProfile job = profile_of(unit.job);
  const int64_t weight_bytes = job.reserves_next_weights ? size_or_zero(inputs_->files.at(job.model.weights)) : 0;
  return std::jthread([this, shards, weight_bytes](const std::stop_token& stop) {
    try {
      ProjectCache& cache = session_.project->cache();
      ProjectClient client = session_.project->client(session_.volunteer.transports, stop);
      client.read_as(session_.volunteer.identity);
      const FetchContext context = fetch_context(client, stop, [](int64_t, int64_t) {});
      // The shards are fetched one at a time, so that another device of this PC waits for one shard at most.
      for (const BlobRef& shard : shards) prefetched_.push_back(cache.fetch({shard}, context));
      prefetched_.push_back(cache.preallocate(weight_bytes, stop));
    } catch (const std::exception&) {
      // The unit that needs the shards fetches them again, and reports the error.
      return;
    }
  });
}

void InputFetcher::free_memory() {
  inputs_.reset();
  prefetched_.clear();
}

}  // namespace lullwork
