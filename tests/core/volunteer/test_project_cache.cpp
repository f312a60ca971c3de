// These tests check what a volunteer downloads and writes as a project's weights move on.
#include <future>

#include "core/base/clock.h"
#include "core/crypto/sha256.h"
#include "core/tensors/codecs/delta_codec.h"
#include "core/tensors/files/safetensors.h"
#include "core/tensors/files/shard.h"
#include "core/volunteer/cache/project_cache.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

// In this project, every weight equals the number of the round.
struct Rounds {
  ScratchFolder scratch;
  BlobFolder server{scratch.path() / "server"};
  Path folder = scratch.path() / "cache";
  ProjectCache cache{folder};
  BlobRef update = server.add(encode_delta(weights(1)));
  std::vector<BlobRef> fetched;
  std::shared_ptr<const UnitInputs> held;

  static TensorSet weights(int value) { return {{"w", {{9999}, std::vector<float>(9999, static_cast<float>(value))}}}; }
  BlobRef snapshot(int round) const { return server.add(encode_safetensors(weights(round))); }
  Path file_of(int round) const { return folder / "inputs" / snapshot(round).hash.hex(); }

  // With `lying_from`, the manifest claims that one update leads from that round to this one.
  void reach(int round, std::optional<int> lying_from = {}) {
    WeightLine line{.head = snapshot(round)};
    for (int from = std::max(0, round - 14); from < round; ++from)
      line.chain.push_back({snapshot(from).hash, snapshot(from + 1).hash, update});
    if (lying_from) line.chain = {{snapshot(*lying_from).hash, line.head.hash, update}};
    const auto download = [&](const BlobRef& blob, const BlobFolder& into) {
      fetched.push_back(into.add(read_file(server.path_of(blob.hash))));
    };
    held = cache.fetch({line.head}, {Manifest{.lines = {line}}, download});
    QCOMPARE(sha256_of_file(held->files.at(line.head.hash)), line.head.hash);
  }
};

}  // namespace

class TestProjectCache : public QObject {
  Q_OBJECT

 private slots:
  void few_snapshots_are_written_and_only_one_is_downloaded_even_across_yields() {
    Rounds rounds;
    int written = 0;
    for (int round = 0; round < 24; ++round) {
      if (round % 5 == 4) rounds.held.reset();
      rounds.reach(round);
      written += std::filesystem::exists(rounds.file_of(round)) ? 1 : 0;
      QCOMPARE_LT(rounds.cache.disk_bytes(), rounds.snapshot(0).bytes * 5 / 2);
    }
    QCOMPARE_LE(written, 4);
    QCOMPARE(std::ranges::count_if(rounds.fetched, [&](const BlobRef& blob) { return blob != rounds.update; }), 1);
  }

  void devices_share_the_weights_and_the_memory_goes_with_the_last() {
    Rounds rounds;
    rounds.reach(0);
    rounds.reach(1);
    std::shared_ptr<const UnitInputs> other_device = rounds.held;
    rounds.reach(1);
    QVERIFY(other_device->files == rounds.held->files);
    const Path in_memory = rounds.held->files.begin()->second;
    rounds.reach(20);
    QVERIFY(std::filesystem::exists(in_memory) && std::filesystem::exists(rounds.file_of(0)));
    other_device.reset();
    QVERIFY(!std::filesystem::exists(in_memory));
    rounds.reach(20);
    QVERIFY(!std::filesystem::exists(rounds.file_of(0)));
  }

  void weights_in_memory_serve_again_when_no_update_on_disk_leads_to_them() {
    Rounds rounds;
    rounds.reach(0);
    rounds.reach(1);
    const auto download = [](const BlobRef&, const BlobFolder&) { QFAIL("Nothing needs fetching."); };
    const auto again = rounds.cache.fetch({rounds.snapshot(1)}, {Manifest(), download});
    QVERIFY(again->files == rounds.held->files);
  }

  void a_damaged_file_is_fetched_again_and_a_wrong_hash_only_once() {
    Rounds rounds;
    rounds.reach(1);
    write_file(rounds.file_of(1), "damaged");
    rounds.reach(2);
    rounds.reach(7, 2);
    QVERIFY((rounds.fetched == std::vector{rounds.snapshot(1), rounds.snapshot(2), rounds.update, rounds.snapshot(7)}));
    VERIFY_FAILS(rounds.reach(9, 7), "did not lead to the weights");
    // Trying again starts afresh.
    rounds.reach(9, 7);
  }

  void a_frozen_base_stays_until_the_end_and_is_fetched_again_only_if_it_rots() {
    Rounds rounds;
    const BlobRef base = rounds.snapshot(99);
    const Manifest manifest{.lines = {{.base = {base}}}};
    int downloads = 0;
    const auto download = [&](const BlobRef& blob, const BlobFolder& into) {
      downloads += into.add(read_file(rounds.server.path_of(blob.hash))) == base ? 1 : 0;
    };
    rounds.cache.fetch({base}, {manifest, download});
    rounds.cache.fetch({rounds.snapshot(0)}, {manifest, download});
    ProjectCache restarted(rounds.folder);
    restarted.clean_up({}, {});
    restarted.fetch({rounds.snapshot(1)}, {manifest, download});
    restarted.fetch({base}, {manifest, download});
    QCOMPARE(downloads, 1);

    // Only hashing can notice this.
    const auto written = std::filesystem::last_write_time(rounds.file_of(99));
    write_file(rounds.file_of(99), std::string(base.bytes, 'x'));
    std::filesystem::last_write_time(rounds.file_of(99), written);
    restarted.fetch({base}, {manifest, download});
    QVERIFY(downloads == 2 && describe_file(rounds.file_of(99)) == base);
    restarted.drop_inputs();
    QCOMPARE(restarted.disk_bytes(), 0);
  }

  void weights_that_rot_while_their_update_comes_are_not_held_against_the_project() {
    Rounds rounds;
    rounds.reach(0);
    for (int round = 1; round <= 3; ++round) {
      const Manifest manifest{
          .lines = {{.head = rounds.snapshot(round),
                     .chain = {{rounds.snapshot(round - 1).hash, rounds.snapshot(round).hash, rounds.update}}}}};
      const auto download = [&](const BlobRef& blob, const BlobFolder& into) {
        if (blob == rounds.update) write_into_file(rounds.file_of(round - 1), 2000, "rotten");
        into.add(read_file(rounds.server.path_of(blob.hash)));
      };
      const auto inputs = rounds.cache.fetch({rounds.snapshot(round)}, {manifest, download});
      QVERIFY(inputs->met_damage && inputs->are_still_intact());
    }
    QVERIFY(!rounds.held->are_still_intact());
  }

  void a_blob_that_rots_while_the_next_one_comes_is_fetched_again() {
    Rounds rounds;
    const std::vector blobs = {rounds.snapshot(0), rounds.snapshot(1)};
    const auto download = [&](const BlobRef& blob, const BlobFolder& into) {
      if (blob == blobs.back()) write_into_file(into.path_of(blobs.front().hash), 2000, "rotten");
      into.add(read_file(rounds.server.path_of(blob.hash)));
    };
    QVERIFY(rounds.cache.fetch(blobs, {Manifest(), download})->are_still_intact());
  }

  void a_small_corpus_is_fetched_once_and_a_large_one_does_not_pile_up() {
    Rounds rounds;
    const Manifest manifest;
    int downloads = 0;
    const auto download = [&](const BlobRef& blob, const BlobFolder& into) {
      downloads += into.add(read_file(rounds.server.path_of(blob.hash))) == blob ? 1 : 0;
    };
    const auto read_shard = [&](uint32_t id, size_t tokens) {
      const BlobRef shard = rounds.server.add(encode_shard({100, std::vector<Token>(tokens, {.id = id})}));
      rounds.cache.fetch({shard}, {manifest, download});
    };
    for (const uint32_t id : {1, 2, 3, 1, 2, 3}) read_shard(id, 1000);
    QCOMPARE(downloads, 3);
    for (uint32_t id = 1000; id < 1008; ++id) read_shard(id, 2'000'000);
    QCOMPARE_LE(rounds.cache.disk_bytes(), 2 * max_shard_bytes);
    rounds.cache.drop_inputs();
    QCOMPARE(rounds.cache.disk_bytes(), 0);
  }

  void two_devices_that_want_one_blob_fetch_it_once() {
    Rounds rounds;
    const BlobRef blob = rounds.snapshot(0);
    std::atomic<int> downloads = 0;
    const auto download = [&](const BlobRef&, const BlobFolder& into) {
      ++downloads;
      sleep_for(0.1);
      into.add(read_file(rounds.server.path_of(blob.hash)));
    };
    const auto fetch = [&] { return rounds.cache.fetch({blob}, {Manifest(), download}); };
    auto other = std::async(std::launch::async, fetch);
    const auto own = fetch();
    QVERIFY(other.get()->files == own->files);
    QCOMPARE(downloads.load(), 1);
  }
};

QTEST_GUILESS_MAIN(TestProjectCache)
#include "test_project_cache.moc"
