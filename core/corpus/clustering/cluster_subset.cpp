#include "core/corpus/clustering/cluster_subset.h"

#include <algorithm>

#include "core/base/process/parallel.h"
#include "core/base/process/this_process.h"
#include "core/corpus/clustering/balanced_clusters.h"
#include "core/corpus/clustering/keywords.h"
#include "core/corpus/clustering/projection.h"

namespace lullwork::clustering {
namespace {

constexpr int64_t target_passages_per_cluster = 32;
// Only this many tokens at the start of a passage decide its cluster.
constexpr int64_t prefix_tokens = 1024;
// These three bound a batch of passages. The first batch is the sample from which the clusters are learnt.
constexpr int64_t batch_tokens = 6'000'000;
constexpr int64_t max_batch_passages = 16384;
constexpr int64_t min_batch_passages_per_cluster = 8;
constexpr int64_t max_check_tokens = 8192;

std::span<const Passage> next_batch(std::span<const Passage> left, int64_t clusters) {
  int64_t count = 0;
  for (int64_t tokens = 0; count < std::min(std::ssize(left), max_batch_passages); ++count) {
    if (tokens >= batch_tokens && count >= min_batch_passages_per_cluster * clusters) break;
    tokens += std::min(prefix_tokens, left[count].range.count);
  }
  return left.first(count);
}

Points points_of(const Router& router, std::span<const Passage> passages, const std::vector<Ids>& prefixes) {
  Points points{router.dimensions(), std::vector<float>(passages.size() * router.dimensions())};
  for (const Passage& passage : passages) points.weights.push_back(passage.range.count);
  parallel_for(passages.size(), usable_cores(), [&](size_t i) {
    PrefixRouter prefix(router);
    for (const uint32_t id : prefixes[i]) prefix.add(id);
    std::ranges::copy(prefix.direction(), &points.directions[i * points.dimensions]);
  });
  return points;
}

// Sets some passages aside for evaluation. The passages are in random order, so the last ones are a fair sample.
ClusteredSubset split_off_check(std::vector<Passage> passages, int64_t context) {
  int64_t tokens = 0;
  for (const Passage& passage : passages) tokens += passage.range.count;
  std::vector<Passage> check;
  for (int64_t wanted = std::min(tokens / 10, std::max(max_check_tokens, 8 * context));
       wanted > 0 && passages.size() > 1;) {
    wanted -= check.emplace_back(passages.back()).range.count;
    passages.pop_back();
  }
  return {subset_of(std::move(passages)), subset_of(std::move(check))};
}

}  // namespace

Clustered cluster_subset(const preparing::TokenStore& store, const preparing::TokenSubset& subset,
                         const Tokenizer& tokenizer, const ClusterConfig& config, const ShardConfig& shards,
                         const ProgressObserver& observer) {
  const int64_t context = shards.model.context;
  const int64_t longest = std::clamp(subset.tokens() / (target_passages_per_cluster * config.count), context,
                                     std::max(prefix_tokens, 4 * context));
  std::vector<Passage> passages = passages_of(store, subset, longest);
  Random random(shards.seed);
  random.shuffle(passages);

  std::span<const Passage> batch = next_batch(passages, config.count);
  const double sample_share = std::max(0.1, static_cast<double>(batch.size()) / static_cast<double>(passages.size()));
  const std::vector<Ids> sample = prefixes_of(store, batch, prefix_tokens);
  observer.progress(0.1 * sample_share);
  Clustered clustered{learn_projection(sample, tokenizer.size() <= 256, random.next())};
  Points points = points_of(clustered.router, batch, sample);
  const auto report = [&](double done) { observer.progress((0.6 + (0.4 * done)) * sample_share); };
  const std::vector<float> centres =
      config.at_random ? std::vector<float>() : balanced_centres(points, config.count, random, report);

  BalancedAssigner assigner(config.count, points.dimensions);
  KeywordCounter keywords(config.count);
  std::vector<std::vector<Passage>> members(config.count);
  for (size_t done = 0; done < passages.size(); done += batch.size()) {
    if (done > 0) {
      observer.progress(sample_share +
                        ((1 - sample_share) * static_cast<double>(done) / static_cast<double>(passages.size())));
      batch = next_batch(std::span(passages).subspan(done), config.count);
      points = points_of(clustered.router, batch, prefixes_of(store, batch, prefix_tokens));
    }
    const std::vector<int64_t> assignments =
        config.at_random ? assigner.assign_at_random(points, random) : assigner.assign(points, centres);
    for (size_t i = 0; i < batch.size(); ++i) {
      members[assignments[i]].push_back(batch[i]);
      if (done == 0) keywords.add(assignments[i], tokenizer.decode(sample[i]));
    }
  }
  clustered.router.centres = assigner.centres();
  for (int64_t cluster = 0; cluster < config.count; ++cluster)
    clustered.clusters.emplace_back(split_off_check(std::move(members[cluster]), context)).words = keywords.of(cluster);
  observer.progress(1);
  return clustered;
}

}  // namespace lullwork::clustering
