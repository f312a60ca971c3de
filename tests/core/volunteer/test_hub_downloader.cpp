// These tests check what a volunteer takes from a hub on loopback, and what it takes from the project's server.
#include "core/architecture/model_weights.h"
#include "core/crypto/sha256.h"
#include "core/tensors/codecs/delta_codec.h"
#include "core/tensors/files/safetensors.h"
#include "core/volunteer/volunteer_context.h"
#include "tests/core/hub/mock_hub.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

// The project's model is stored in two files on the hub.
struct Project {
  Project() {
    hub.change([](HubState& state) { state.files = small_llama_files(2); });
    HubSource source{MockHub::model, hub.state().commit};
    for (const char* const name : {"model-0.safetensors", "model-1.safetensors"}) {
      const std::string bytes = hub.state().files.at(name);
      source.files.push_back({name, shards.emplace_back(server.add(bytes))});
      weights.merge(decode_safetensors(bytes));
    }
    manifest = {.model = small_llama(), .lines = {{.head = server.add(encode_safetensors(weights))}}};
    source.snapshot = head().hash;
    manifest.hub = source;
  }

  BlobRef head() const { return manifest.lines.at(0).head; }
  int64_t shard_bytes() const { return shards.at(0).bytes + shards.at(1).bytes; }

  // Returns the update.
  BlobRef train_a_round() {
    const std::string update = encode_delta(random_weights(small_llama(), 0.01, 1));
    CodedDelta(update).add_to(weights);
    const BlobRef next = server.add(encode_safetensors(weights));
    manifest.lines.at(0).chain.push_back({head().hash, next.hash, server.add(update)});
    manifest.lines.at(0).head = next;
    return server.add(update);
  }

  bool fetch(const std::vector<BlobRef>& blobs) {
    const auto download = [&](const BlobRef& blob, const BlobFolder& into) {
      served.push_back(into.add(read_file(server.path_of(blob.hash))));
    };
    const auto inputs = cache.fetch(blobs, {.manifest = manifest, .download = download, .hub = access});
    return std::ranges::all_of(blobs,
                               [&](const BlobRef& blob) { return describe_file(inputs->files.at(blob.hash)) == blob; });
  }

  MockHub hub;
  BlobFolder server{hub.home() / "server"};
  ProjectCache cache{hub.home() / "cache"};
  std::vector<BlobRef> shards;
  TensorSet weights;
  Manifest manifest;
  std::optional<WebAccess> access = WebAccess();
  std::vector<BlobRef> served;
};

}  // namespace

class TestHubDownloader : public QObject {
  Q_OBJECT

 private slots:
  void a_base_comes_from_the_hub_with_no_token_and_counts_towards_the_month() {
    Project project;
    qputenv("HF_TOKEN", "hf_mine");
    VolunteerContext volunteer({.home = project.hub.home() / "home"});
    project.access = WebAccess{volunteer.web_options()};
    const BlobRef data = project.server.add("rows");
    QVERIFY(project.fetch({project.shards.at(0), data, project.shards.at(1)}));
    QVERIFY(project.served == std::vector{data});
    for (const HubState::Request& request : project.hub.state().requests) QCOMPARE(request.authorisation, "");
    const int64_t counted = volunteer.usage.bytes_in_month(local_time(unix_time()).day);
    QVERIFY(counted > project.shard_bytes() && counted < project.shard_bytes() + 4000);
    volunteer.settings.change([](Preferences& preferences) { preferences.proxy = "socks5://127.0.0.1:1"; });
    QCOMPARE(volunteer.web_options().proxy, "socks5://127.0.0.1:1");
  }

  void a_yield_stops_the_download_and_the_next_attempt_resumes_it() {
    Project project;
    project.hub.change([](HubState& state) { state.stall_after = 9000; });
    const std::stop_source stop;
    const auto stop_at_the_stall = [&](int64_t done, int64_t) {
      if (done == 9000) stop.request_stop();
    };
    project.access = WebAccess{.on_progress = stop_at_the_stall, .stop = stop.get_token()};
    VERIFY_FAILS(project.fetch(project.shards), "Stopped");
    project.access = WebAccess();
    QVERIFY(project.fetch(project.shards) && project.served.empty());
    QCOMPARE(project.hub.state().weight_bytes_sent, project.shard_bytes());
  }

  void after_any_failure_the_server_serves_and_the_hub_is_left_alone() {
    for (const auto& fault : std::vector<std::function<void(HubState&)>>{
             [](HubState& state) { state.damage = [](std::string& bytes) { bytes.back() ^= 1; }; },
             [](HubState& state) { state.damage = [](std::string& bytes) { bytes += bytes; }; },
             [](HubState& state) { state.token = "hf_private"; },
             [](HubState& state) { state.commit = std::string(40, 'b'); },
             [](HubState& state) {
               state.rate_limited = 1000;
               state.rate_limit_headers = "RateLimit: \"resolvers\";r=0;t=3000\r\n";
             },
             [](HubState& state) { state.outages = 1000; }}) {
      Project project;
      project.hub.change(fault);
      std::vector<std::string> lines;
      project.access = WebAccess{.log = [&](const std::string& line) { lines.push_back(line); }};
      QVERIFY(project.fetch(project.shards) && project.served == project.shards);
      QCOMPARE(lines.size(), 1);
      // A refusal takes one request, and a redirect or a second try another.
      QCOMPARE_LE(project.hub.state().requests.size(), 2);
    }
  }

  void the_hubs_rate_limit_is_waited_out_so_that_the_owners_bandwidth_is_saved() {
    Project project;
    project.hub.change([](HubState& state) {
      state.rate_limited = 2;
      state.rate_limit_headers = "RateLimit: \"resolvers\";r=0;t=0\r\n";
    });
    std::string shown;
    project.access = WebAccess{.on_wait = [&](const std::string& sentence) { shown += sentence; }};
    QVERIFY(project.fetch(project.shards) && project.served.empty());
    VERIFY_CONTAINS(shown, "Waiting 1 s for the model hub");
  }

  void a_hub_that_is_turned_off_is_not_asked() {
    Project project;
    project.access.reset();
    QVERIFY(project.fetch(project.shards) && project.fetch({project.head()}));
    QVERIFY(project.served.size() == 3 && project.hub.state().requests.empty());
  }

  void the_first_snapshot_is_made_from_the_files_which_then_go() {
    Project project;
    QVERIFY(project.fetch({project.head()}) && project.served.empty());
    QCOMPARE(project.cache.disk_bytes(), project.head().bytes);
  }

  void a_late_joiner_takes_only_the_updates_from_the_server() {
    Project project;
    const std::vector<BlobRef> updates = {project.train_a_round()};
    QVERIFY(project.fetch({project.head()}) && project.served == updates);
    project.train_a_round();
    QVERIFY(project.fetch({project.head()}));
    QCOMPARE(project.hub.state().weight_bytes_sent, project.shard_bytes());
  }

  void the_hub_is_of_no_use_once_the_chain_has_left_its_snapshot_behind() {
    Project project;
    project.train_a_round();
    project.manifest.lines.at(0).chain.clear();
    project.train_a_round();
    QVERIFY(project.fetch({project.head()}) && project.served == std::vector{project.head()});
    QVERIFY(project.hub.state().requests.empty());
  }

  void files_that_give_other_weights_are_dropped() {
    Project project;
    project.train_a_round();
    HubSource source = project.manifest.hub.value_or(HubSource());
    source.snapshot = project.head().hash;
    project.manifest.hub = source;
    QVERIFY(project.fetch({project.head()}) && project.served == std::vector{project.head()});
    QCOMPARE(project.cache.disk_bytes(), project.head().bytes);
  }
};

QTEST_GUILESS_MAIN(TestHubDownloader)
#include "test_hub_downloader.moc"
