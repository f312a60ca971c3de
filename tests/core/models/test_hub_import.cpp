// Tests how an owner finds and downloads a pretrained model from a hub on loopback.
#include <nlohmann/json.hpp>

#include "core/crypto/sha256.h"
#include "core/models/import/pretrained.h"
#include "core/protocol/messages/hub_source.h"
#include "core/tensors/files/safetensors.h"
#include "tests/core/hub/mock_hub.h"
#include "tests/support/checks.h"

using namespace lullwork;
namespace fs = std::filesystem;

namespace {

PretrainedModel fetch(const std::string& name = MockHub::model, const DownloadMonitor& monitor = {}) {
  PretrainedModel model = find_pretrained(name, monitor);
  fetch_weights(model, monitor);
  return model;
}

std::string weights_on(const MockHub& hub) { return hub.state().files.at("model.safetensors"); }

bool holds_weights(const PretrainedModel& model, const MockHub& hub) {
  return read_file(model.weight_files.at(0)) == weights_on(hub);
}

// Fills Hugging Face's cache as its own tools do, and returns the folder of the commit.
Path fill_their_cache(const MockHub& hub) {
  const Path repository = hub.home() / ".cache/huggingface/hub/models--owl--small";
  const HubState state = hub.state();
  Path snapshot = repository / "snapshots" / state.commit;
  for (const Path& folder : {snapshot, repository / "refs", repository / "blobs"}) make_folder(folder);
  write_file(repository / "refs/main", state.commit);
  for (const auto& [name, bytes] : state.files) {
    write_file(repository / "blobs" / sha256(bytes).hex(), bytes);
    fs::create_symlink("../../blobs/" + sha256(bytes).hex(), snapshot / name);
  }
  return snapshot;
}

}  // namespace

class TestHubImport : public QObject {
  Q_OBJECT

 private slots:
  void only_the_needed_files_come_and_only_once_data() {
    QTest::addColumn<bool>("plain");
    QTest::newRow("hub") << false;
    QTest::newRow("mirror") << true;
  }
  void only_the_needed_files_come_and_only_once() {
    QFETCH(const bool, plain);
    MockHub hub;
    hub.change([&](HubState& state) {
      state.files = small_llama_files(2);
      state.files["pytorch_model.bin"] = state.files["other.safetensors"] = "unwanted";
      state.plain = plain;
    });
    PretrainedModel model = find_pretrained(MockHub::model);
    QVERIFY(model.shape == small_llama() && model.licence == "mit" && fs::exists(model.folder / "tokenizer.json"));
    QCOMPARE(hub.state().weight_bytes_sent, 0);
    std::map<std::string, int64_t> shown;
    fetch_weights(model, {[&](const std::string& file, int64_t done, int64_t) { shown[file] = done; }});
    QCOMPARE(shown["model-0.safetensors"] + shown["model-1.safetensors"], model.weight_bytes);

    const HubSource source = hub_source_from_json(hub_source_to_json(model.hub.value_or(HubSource())));
    QVERIFY(source.repository == MockHub::model && source.revision == hub.state().commit);
    for (const size_t i : {0, 1}) QVERIFY(source.files.at(i).blob == describe_file(model.weight_files.at(i)));
    QVERIFY(fetch().weight_files == model.weight_files);
    QCOMPARE(hub.state().weight_bytes_sent, model.weight_bytes);
    for (const HubState::Request& request : hub.state().requests) {
      QVERIFY(!request.path.ends_with(".bin") && !request.path.ends_with("other.safetensors"));
    }
  }

  void a_model_is_refused_before_its_weights_are_fetched() {
    MockHub hub;
    TensorSet weights = decode_safetensors(weights_on(hub));
    weights.erase("model.norm.weight");
    std::string bytes = encode_safetensors(weights);
    hub.change([&](HubState& state) { state.files["model.safetensors"] = bytes; });
    VERIFY_FAILS(fetch(), "lacks the tensor model.norm.weight");
    hub.change([&](HubState& state) { state.files["model.safetensors"] = bytes.replace(bytes.find("F32"), 3, "I32"); });
    VERIFY_FAILS(fetch(), "I32");
    hub.change([](HubState& state) {
      state.commit = std::string(40, 'b');
      state.files["config.json"] = R"({"model_type": "mamba"})";
    });
    VERIFY_FAILS(fetch(), "mamba");
    QCOMPARE(read_file(find_tokenizer(MockHub::model) / "tokenizer.json"), "{}");
    QCOMPARE(hub.state().weight_bytes_sent, 0);
  }

  void a_download_outlasts_a_stop_an_outage_and_a_broken_line() {
    MockHub hub;
    PretrainedModel model = find_pretrained(MockHub::model);
    hub.change([](HubState& state) { state.stall_after = 20'000; });
    const std::stop_source stop;
    const auto stop_at_the_stall = [&](const std::string&, int64_t done, int64_t) {
      if (done == 20'000) stop.request_stop();
    };
    VERIFY_FAILS(fetch_weights(model, {stop_at_the_stall, stop.get_token()}), "Stopped");
    QVERIFY(!fs::exists(model.weight_files.at(0)));
    hub.change([](HubState& state) {
      state.outages = 1;
      state.drop_after = 10'000;
    });
    fetch_weights(model);
    QVERIFY(holds_weights(model, hub));
    QCOMPARE(hub.state().requests.back().range, "bytes=30000-");
    QCOMPARE(hub.state().weight_bytes_sent, model.weight_bytes);
  }

  void a_mirror_that_ignores_ranges_starts_the_file_again() {
    MockHub hub;
    hub.change([](HubState& state) {
      state.plain = true;
      state.drop_after = 10'000;
    });
    QVERIFY(holds_weights(fetch(), hub));
  }

  void wrong_bytes_are_never_kept() {
    MockHub hub;
    hub.change([](HubState& state) { state.damage = [](std::string& bytes) { bytes.back() ^= 1; }; });
    VERIFY_FAILS(fetch(), "another SHA-256");
    hub.change([](HubState& state) { state.damage = [](std::string& bytes) { bytes += "more"; }; });
    VERIFY_FAILS(fetch(), "more than the");
    hub.change([](HubState& state) { state.damage = {}; });
    const PretrainedModel model = fetch();
    write_file(model.weight_files.at(0), std::string(model.weight_bytes, 'x'));
    QVERIFY(holds_weights(fetch(), hub));
  }

  void a_wait_for_the_rate_limit_can_be_stopped_and_one_of_days_is_not_begun() {
    MockHub hub;
    PretrainedModel model = find_pretrained(MockHub::model);
    hub.limit_rate(1, 299);
    const std::stop_source stop;
    const DownloadMonitor monitor{.stop = stop.get_token(),
                                  .on_rate_limit = [&](int64_t, int64_t) { stop.request_stop(); }};
    VERIFY_FAILS(fetch_weights(model, monitor), "Stopped");
    hub.limit_rate(100, 200'000);
    VERIFY_FAILS(fetch_weights(model), "asks for a wait of 200,000 s");
    QCOMPARE(hub.state().requests.size(), 1);
  }

  void the_token_goes_to_the_hub_alone_and_refusals_say_what_to_do() {
    MockHub hub;
    VERIFY_FAILS(fetch("owl/smal"), "Check the spelling");
    VERIFY_FAILS(fetch("owl/small@v9"), "no such branch");
    hub.change([](HubState& state) { state.token = "hf_right"; });
    VERIFY_FAILS(fetch(), "set HF_TOKEN");
    hub.change([](HubState& state) { state.gated = true; });
    make_folder(hub.home() / ".cache/huggingface");
    write_file(hub.home() / ".cache/huggingface/token", "hf_right\r\n");
    for (const auto& [token, words] :
         {std::pair{"hf_wrong", "It is gated"}, {"hf_wrong\nX: y", "does not hold a token"}}) {
      qputenv("HF_TOKEN", token);
      const std::string message = error_of([] { fetch(); });
      VERIFY_CONTAINS(message, words);
      QVERIFY(message.find("hf_wrong") == std::string::npos);
    }
    qunsetenv("HF_TOKEN");
    hub.change([](HubState& state) { state.requests.clear(); });
    const PretrainedModel model = fetch();
    QVERIFY(holds_weights(model, hub) && !model.hub);
    for (const HubState::Request& request : hub.state().requests) {
      QCOMPARE(request.authorisation, request.to_storage ? "" : "Bearer hf_right");
    }
    hub.change([](HubState& state) { state.gated = false; });
    QVERIFY(!fetch().hub);
  }

  void without_the_hub_the_cache_serves_the_last_commit() {
    MockHub hub;
    qputenv("HF_HUB_OFFLINE", "1");
    VERIFY_FAILS(fetch(), "HF_HUB_OFFLINE");
    QVERIFY(hub.state().requests.empty());
    qunsetenv("HF_HUB_OFFLINE");
    const PretrainedModel old = fetch();
    hub.change([](HubState& state) { state = {.commit = std::string(40, 'b'), .files = small_llama_files(1, 1)}; });
    QVERIFY(holds_weights(fetch(), hub));
    hub.change([](HubState& state) { state.outages = 1000; });
    const PretrainedModel cached = fetch();
    QVERIFY(holds_weights(cached, hub) && cached.hub && cached.licence == "mit");
    QVERIFY(fetch("owl/small@" + std::string(40, 'a')).weight_files == old.weight_files);
  }

  void what_hugging_face_has_cached_is_used_and_left_alone() {
    const MockHub hub;
    const Path theirs = fill_their_cache(hub) / "model.safetensors";
    qputenv("HF_HUB_OFFLINE", "1");
    QCOMPARE(fetch().weight_files.at(0), theirs);
    qunsetenv("HF_HUB_OFFLINE");
    const PretrainedModel model = fetch();
    QVERIFY(model.weight_files.at(0) == theirs && model.hub);
    QCOMPARE(hub.state().requests.size(), 1);
    const std::string damaged(model.weight_bytes, 'x');
    write_file(theirs, damaged);
    QVERIFY(holds_weights(fetch(), hub) && read_file(theirs) == damaged);
  }

  void a_second_download_of_one_file_waits_for_the_first() {
    MockHub hub;
    PretrainedModel model = find_pretrained(MockHub::model);
    hub.change([](HubState& state) { state.stall_after = 20'000; });
    const std::stop_source stop;
    auto first = std::async(std::launch::async,
                            [&] { return error_of([&] { fetch(MockHub::model, {.stop = stop.get_token()}); }); });
    QTRY_COMPARE(hub.state().weight_bytes_sent, 20'000);
    const auto stop_the_first = [&](const std::string&, int64_t done, int64_t) {
      if (done == 20'000) stop.request_stop();
    };
    fetch_weights(model, {stop_the_first});
    VERIFY_CONTAINS(first.get(), "Stopped");
    QVERIFY(holds_weights(model, hub));
    QCOMPARE(hub.state().weight_bytes_sent, model.weight_bytes);
  }
};

QTEST_GUILESS_MAIN(TestHubImport)
#include "test_hub_import.moc"
