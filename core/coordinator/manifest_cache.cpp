#include "core/coordinator/manifest_cache.h"

#include "core/net/url.h"

namespace lullwork {

const std::string& ManifestCache::current() {
  const Ledger& ledger = context_.ledger;
  const ProjectRecord project = ledger.project().read();
  if (project.sequence == sequence_) return manifest_;
  const ProjectSetup& setup = context_.setup;
  const Manifest manifest{.epoch = project.epoch,
                          .sequence = project.sequence,
                          .name = setup.description.name,
                          .model = setup.model,
                          .finished = project.progress.finished,
                          .lines = ledger.lines().listed(),
                          .hub = setup.hub,
                          // A mirror serves whoever asks, so an invite-only project lists none.
                          .mirrors = ledger.project().rules().invite_only ? std::vector<std::string>() : setup.mirrors,
                          .store = Url(setup.bucket.url).origin(),
                          .partition = setup.workload.partition,
                          .splits_units = setup.method->splits_units(),
                          .oldest_client = setup.description.oldest_client,
                          .random_start = setup.random_start,
                          .has_drafts = setup.has_drafts(),
                          .allows_peers = setup.allows_peers,
                          .generates = setup.workload.generates};
  manifest_ = sign_manifest(setup.key, manifest);
  sequence_ = project.sequence;
  return manifest_;
}

}  // namespace lullwork
