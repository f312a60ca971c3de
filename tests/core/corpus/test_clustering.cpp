// Tests that data is sorted into clusters of equal size without labels, and that the router finds them again.
#include <algorithm>
#include <set>

#include "core/tensors/router.h"
#include "tests/core/corpus/made_up_corpus.h"
#include "tests/support/checks.h"
#include "tests/support/text/topics.h"

using namespace lullwork;

namespace {

struct ClusteredData {
  ClusteredData(const std::string& data, ClusterConfig config, int64_t context = 32, const char* name = "data.jsonl") {
    const TokenizedCorpus corpus = fixture.tokenize({.data = {fixture.file(name, data)}, .context = context});
    tokens = corpus.training_tokens();
    clustering =
        corpus.write_clusters(config, {{.vocabulary = 256, .context = context}, 1, 50}, fixture.blobs(), {}, {});
    router_bytes = read_file(fixture.blobs().path_of(clustering.router));
  }

  std::string text_of(const Rows& shards) const {
    std::string text;
    for (const TokenRow& row : fixture.rows_of(shards)) {
      for (const Token& token : std::span(row).subspan(1))
        text.append(token.id == 0 ? 0 : 1, static_cast<char>(token.id));
    }
    return text;
  }

  std::set<size_t> topics_in(const Rows& shards) const {
    const std::string text = text_of(shards);
    std::set<size_t> found;
    for (size_t topic = 0; topic < topic_words.size(); ++topic) {
      if (text.find(topic_words.at(topic)[0]) != std::string::npos) found.insert(topic);
    }
    return found;
  }

  CorpusFixture fixture;
  int64_t tokens = 0;
  Clustering clustering;
  std::string router_bytes;
};

size_t count_of(const std::string& text, const std::string& word) {
  size_t count = 0;
  for (size_t i = text.find(word); i != std::string::npos; i = text.find(word, i + 1)) ++count;
  return count;
}

std::vector<Route> routes_for(const Router& router, const std::string& text, int64_t count) {
  PrefixRouter prefix(router);
  for (const unsigned char letter : text) prefix.add(letter);
  return prefix.routes(count, 0.1);
}

}  // namespace

class TestClustering : public QObject {
  Q_OBJECT

 private slots:
  void each_topic_gets_a_cluster_with_its_words_and_its_prompts_are_routed_there() {
    const ClusteredData clustered(topic_records(3, 600, 100), {3});
    const Router router = decode_router(clustered.router_bytes);
    std::set<int64_t> chosen;
    for (const auto& words : topic_words) {
      const std::vector<Route> routes = routes_for(router, formatted("{} {}", words[1], words[2]), 2);
      QCOMPARE_GT(routes[0].weight, 0.95);
      QCOMPARE(routes[0].weight + routes[1].weight, 1.0);
      chosen.insert(routes[0].expert);
      const Cluster& cluster = clustered.clustering.clusters.at(routes[0].expert);
      const std::set<std::string> expected(words.begin(), words.end());
      QCOMPARE(std::set(cluster.words.begin(), cluster.words.end()), expected);
      // Balancing the sizes can put a few documents into another topic's cluster.
      const std::string own = clustered.text_of(cluster.training);
      size_t everywhere = 0;
      for (const Cluster& each : clustered.clustering.clusters)
        everywhere += count_of(clustered.text_of(each.training), words[0]);
      QCOMPARE_GT(100 * count_of(own, words[0]), 93 * everywhere);
    }
    QCOMPARE(chosen.size(), 3U);
  }

  void random_clusters_mix_the_topics() {
    const ClusteredData clustered(topic_records(3, 300, 100), {3, true});
    for (const Cluster& cluster : clustered.clustering.clusters)
      QCOMPARE(clustered.topics_in(cluster.training).size(), 3U);
  }

  void one_long_book_is_assigned_evenly_and_whole_however_uneven_its_topics() {
    Random random(1);
    const ClusteredData clustered(topic_text(0, 50'000, random) + topic_text(1, 9'000, random), {13}, 32, "book.txt");
    int64_t total = 0;
    for (const Cluster& cluster : clustered.clustering.clusters) {
      const int64_t check = std::ssize(clustered.text_of(cluster.check));
      // The first token of each subset is not a target.
      const int64_t all = std::ssize(clustered.text_of(cluster.training)) + check + 2;
      QCOMPARE_LT(std::abs(all - (clustered.tokens / 13)), clustered.tokens / 13 / 16);
      QVERIFY(check > all / 12 && check < all / 6);
      total += all;
    }
    QCOMPARE(total, clustered.tokens);
  }

  void conversations_stay_whole_and_in_one_place() {
    Random random(2);
    std::string lines;
    for (size_t i = 0; i < 200; ++i) lines += chat_line(formatted("<{}>", i), topic_text(i % 2, 50, random));
    const ClusteredData clustered(lines, {2}, 128);
    std::string all;
    for (const Cluster& cluster : clustered.clustering.clusters)
      all += clustered.text_of(cluster.training) + clustered.text_of(cluster.check);
    size_t found = 0;
    for (size_t i = 0; i < 200; ++i) {
      QCOMPARE_LE(count_of(all, formatted("<{}>", i)), 1U);
      found += count_of(all, formatted("<{}>", i));
    }
    QCOMPARE_GE(found, 175U);
  }

  void text_with_nothing_to_tell_apart_still_fills_every_cluster() {
    const ClusteredData clustered(std::string(20'000, 'a'), {4}, 32, "same.txt");
    for (const Cluster& cluster : clustered.clustering.clusters) QCOMPARE_GT(row_count(cluster.training), 100);
    QCOMPARE(routes_for(decode_router(clustered.router_bytes), "aaaa", 9).size(), 4U);
  }

  void the_same_data_gives_the_same_clusters() {
    const std::string data = topic_records(3, 200, 100);
    QCOMPARE(ClusteredData(data, {4}).clustering.router, ClusteredData(data, {4}).clustering.router);
  }

  void more_clusters_than_the_data_can_fill_are_refused() {
    VERIFY_FAILS(ClusteredData(topic_records(3, 100, 100), {64}), "--set experts.count=");
  }

  void a_router_that_is_cut_off_or_newer_is_refused() {
    std::string bytes = ClusteredData(topic_records(2, 100, 100), {2}).router_bytes;
    QVERIFY(encode_router(decode_router(bytes)) == bytes);
    for (const size_t size : {size_t{0}, size_t{20}, size_t{30}, bytes.size() - 1})
      VERIFY_FAILS(decode_router(bytes.substr(0, size)), "router");
    bytes[4] = 2;
    QVERIFY_THROWS_EXCEPTION(NewerFormat, decode_router(bytes));
  }
};

QTEST_GUILESS_MAIN(TestClustering)
#include "test_clustering.moc"
