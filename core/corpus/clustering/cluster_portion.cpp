#include "core/corpus/clustering/cluster_portion.h"

#include <algorithm>

#include "core/base/process/parallel.h"
#include "core/base/process/this_process.h"
#include "core/corpus/clustering/balanced_clusters.h"
#include "core/corpus/clustering/projection.h"
#include "core/corpus/clustering/telling_words.h"

namespace lullwork::clustering {
namespace {

constexpr int64_t wanted_passages_each = 32;
// A passage is placed by so many of its tokens.
constexpr int64_t opening_tokens = 1024;
// Of a batch. The first is the sample.
constexpr int64_t batch_tokens = 6'000'000;
constexpr int64_t most_batch_passages = 16384;
constexpr int64_t least_batch_passages_each = 8;
constexpr int64_t most_check_tokens = 8192;

std::span<const Passage> next_batch(std::span<const Passage> left, int64_t clusters) {
  int64_t count = 0;
  for (int64_t tokens = 0; count < std::min(std::ssize(left), most_batch_passages); ++count) {
    if (tokens >= batch_tokens && count >= least_batch_passages_each * clusters) break;
    tokens += std::min(opening_tokens, left[count].extent.count);
  }
  return left.first(count);
}

Points points_of(const Router& router, std::span<const Passage> passages, const std::vector<Ids>& openings) {
  Points points{router.dimensions(), std::vector<float>(passages.size() * router.dimensions())};
  for (const Passage& passage : passages) points.weights.push_back(passage.extent.count);
  for_each_index(passages.size(), usable_cores(), [&](size_t at) {
    Prefix prefix(router);
    for (const uint32_t id : openings[at]) prefix.add(id);
    std::ranges::copy(prefix.direction(), &points.directions[at * points.dimensions]);
  });
  return points;
}

// The passages are in random order, so the last are a fair sample.
ClusteredPortion with_check(std::vector<Passage> passages, int64_t context) {
  int64_t tokens = 0;
  for (const Passage& passage : passages) tokens += passage.extent.count;
  std::vector<Passage> check;
  for (int64_t wanted = std::min(tokens / 10, std::max(most_check_tokens, 8 * context));
       wanted > 0 && passages.size() > 1;) {
    wanted -= check.emplace_back(passages.back()).extent.count;
    passages.pop_back();
  }
  return {portion_of(std::move(passages)), portion_of(std::move(check))};
}

}  // namespace

Clustered cluster_portion(const preparing::TokenStore& store, const preparing::Portion& portion,
                          const Tokenizer& tokenizer, const ClusterPlan& plan, const ShardPlan& shards,
                          const CorpusWatch& watch) {
  const int64_t context = shards.model.context;
  const int64_t longest = std::clamp(portion.tokens() / (wanted_passages_each * plan.count), context,
                                     std::max(opening_tokens, 4 * context));
  std::vector<Passage> passages = passages_of(store, portion, longest);
  Random random(shards.seed);
  random.shuffle(passages);

  std::span<const Passage> batch = next_batch(passages, plan.count);
  const double sample_share = std::max(0.1, static_cast<double>(batch.size()) / static_cast<double>(passages.size()));
  const std::vector<Ids> sample = openings_of(store, batch, opening_tokens);
  watch.progress(0.1 * sample_share);
  Clustered clustered{learn_projection(sample, tokenizer.size() <= 256, random.next())};
  Points points = points_of(clustered.router, batch, sample);
  const auto report = [&](double done) { watch.progress((0.6 + (0.4 * done)) * sample_share); };
  const std::vector<float> centres =
      plan.at_random ? std::vector<float>() : balanced_centres(points, plan.count, random, report);

  Dealer dealer(plan.count, points.dimensions);
  TellingWords words(plan.count);
  std::vector<std::vector<Passage>> members(plan.count);
  for (size_t done = 0; done < passages.size(); done += batch.size()) {
    if (done > 0) {
      watch.progress(sample_share +
                     ((1 - sample_share) * static_cast<double>(done) / static_cast<double>(passages.size())));
      batch = next_batch(std::span(passages).subspan(done), plan.count);
      points = points_of(clustered.router, batch, openings_of(store, batch, opening_tokens));
    }
    const std::vector<int64_t> dealt =
        plan.at_random ? dealer.deal_at_random(points, random) : dealer.deal(points, centres);
    for (size_t at = 0; at < batch.size(); ++at) {
      members[dealt[at]].push_back(batch[at]);
      if (done == 0) words.add(dealt[at], tokenizer.decode(sample[at]));
    }
  }
  clustered.router.centres = dealer.centres();
  for (int64_t cluster = 0; cluster < plan.count; ++cluster)
    clustered.clusters.emplace_back(with_check(std::move(members[cluster]), context)).words = words.of(cluster);
  watch.progress(1);
  return clustered;
}

}  // namespace lullwork::clustering
