// These tests run a real volunteer against a project that signs whatever it likes.
#include <nlohmann/json.hpp>

#include "core/crypto/certificate.h"
#include "core/protocol/messages/payloads.h"
#include "core/volunteer/home.h"
#include "core/volunteer/projects/project_client.h"
#include "tests/support/checks.h"
#include "tests/support/network/tampering.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

using Edit = std::function<void(Json& payload)>;

struct BadProject {
  explicit BadProject(int64_t rounds = 1) : project(rounds) { project.serve(); }

  // Every message of this type is edited, and signed again with the project's own key.
  Tamper editing(const std::string& type, const Edit& edit) {
    return [=, this](const TransportRequest& request, TransportResponse& response) {
      downloads += request.download_to ? 1 : 0;
      const bool whole = request.url.ends_with("/v1/" + type);
      if (response.status != 200 || !(whole || request.url.ends_with("/v1/lease"))) return;
      Json body = Json::parse(response.body);
      Json& envelope = whole ? body : body[type];
      if (envelope.is_null()) return;
      Json payload = Json::parse(envelope["payload"].get<std::string>());
      edit(payload);
      envelope = Json::parse(sign_envelope(key, type, key.public_key(), payload));
      response.body = to_text(body);
    };
  }
  std::string error_with(const std::string& type, const Edit& edit) {
    ProjectClient client(project.invite(), tampered(curl_transport, editing(type, edit)));
    return error_of([&] { client.lease(who, {"cpu", 1000}); });
  }
  VolunteerOptions options(const Tamper& tamper) const {
    VolunteerOptions options = project.volunteer();
    options.edges.adapt_transports = [=](const TransportFactory& real) { return tampered(real, tamper); };
    return options;
  }

  TestProject project;
  SigningKey key = SigningKey::load(project.folder().key_file());
  SigningKey who = SigningKey::generate();
  std::atomic<int> downloads = 0;
};

Edit setting(const std::string& pointer, const Json& value) {
  return [=](Json& payload) { payload[Json::json_pointer(pointer)] = value; };
}

Edit sizing(const std::string& pointer_to_hash, int64_t bytes) {
  return [=](Json& unit) {
    for (Json& input : unit["inputs"]) {
      if (input["hash"] == unit[Json::json_pointer(pointer_to_hash)]) input["bytes"] = bytes;
    }
  };
}

Json blob_of(int64_t bytes, int number = 0) { return {{"hash", formatted("{:064x}", number)}, {"bytes", bytes}}; }

// Adds `count` shards of the largest size, and five rows from each.
Edit adding_shards(int count) {
  return [=](Json& unit) {
    for (int number = 0; number < count; ++number) {
      unit["inputs"].push_back(blob_of(8'000'000, number));
      unit["job"]["rows"].push_back({{"shard", blob_of(1, number)["hash"]}, {"first", 0}, {"count", 5}});
    }
  };
}

}  // namespace

class TestBadProjects : public QObject {
  Q_OBJECT

 private slots:
  void a_manifests_blobs_must_fit_its_model() {
    BadProject bad;
    const Json link = {{"from", blob_of(1)["hash"]}, {"to", blob_of(1)["hash"]}, {"update", blob_of(40'000)}};
    QCOMPARE(bad.error_with("manifest", [](Json&) {}), "(no error)");
    VERIFY_CONTAINS(bad.error_with("manifest", setting("/lines/0/head/bytes", 100'000)), "snapshot has 100,000 bytes");
    VERIFY_CONTAINS(bad.error_with("manifest", setting("/lines/0/chain/0", link)), "update has 40,000 bytes");
    VERIFY_CONTAINS(bad.error_with("manifest", setting("/lines/0/base/0", blob_of(2'000'000))), "base has 2,000,000");
  }

  void a_unit_must_fit_the_manifests_model() {
    BadProject bad;
    const auto error_with = [&](const Edit& edit) { return bad.error_with("unit", edit); };
    VERIFY_CONTAINS(error_with(setting("/job/model/shape/width", 32'768)), "for another model");
    VERIFY_CONTAINS(error_with(sizing("/job/model/weights", 100'000)), "snapshot has 100,000 bytes");
    VERIFY_CONTAINS(error_with(sizing("/job/rows/0/shard", 8'000'001)), "shard has 8,000,001 bytes");
    VERIFY_CONTAINS(error_with(setting("/job/rows/0/first", 100'000)), "more rows than its shard can hold");
    VERIFY_CONTAINS(error_with(setting("/job/rate_scales", std::vector<double>(1001, 1))), "at most 1000 items");
    VERIFY_CONTAINS(error_with([](Json& unit) {
                      Json range = unit["job"]["rows"][0];
                      range["count"] = 4'000'000;
                      for (int copy = 0; copy < 5; ++copy) unit["job"]["rows"].push_back(range);
                    }),
                    "tokens, and the limit is 268,435,456");
    VERIFY_CONTAINS(error_with([](Json& unit) {
                      unit["inputs"].push_back(blob_of(2'000'000));
                      unit["job"]["model"]["base"].push_back(blob_of(1)["hash"]);
                    }),
                    "base has 2,000,000 bytes");
  }

  void a_model_too_large_for_the_card_is_never_loaded_whatever_the_status_says() {
    BadProject bad;
    FakePc pc(1);
    VolunteerOptions options = bad.options(bad.editing("manifest", setting("/model/width", 16'384)));
    options.overrides.device = "auto";
    options.edges.detect_devices = pc.edges().detect_devices;
    options.edges.watch_pc = pc.edges().watch_pc;
    options.edges.adapt_trainer = [](const TrainerOptions&) -> TrainerOptions { throw Error("A trainer started."); };
    QCOMPARE_LT(bad.project.status().costs.gpu_memory_bytes, 1'000'000'000);
    Volunteer volunteer(options);
    volunteer.join(bad.project.invite());
    QTRY_VERIFY2_WITH_TIMEOUT(volunteer.view().sentence.find("of GPU memory") != std::string::npos,
                              volunteer.view().sentence.c_str(), 60'000);
    QCOMPARE(bad.downloads.load(), 0);
  }

  void a_unit_too_large_for_the_disk_is_handed_back_unfetched() {
    BadProject bad;
    Volunteer volunteer(bad.options(bad.editing("unit", adding_shards(3000))));
    volunteer.join(bad.project.invite());
    QTRY_VERIFY2_WITH_TIMEOUT(volunteer.view().sentence.find("your cap of 20 GB") != std::string::npos,
                              volunteer.view().sentence.c_str(), 60'000);
    const std::vector<HistoryEntry> units = History(Home(bad.project.volunteer().home).history_file()).entries();
    QVERIFY(units.size() == 1 && units[0].outcome == UnitOutcome::returned);
    QCOMPARE(bad.downloads.load(), 0);
  }

  void an_older_manifest_is_refused_after_a_restart_too() {
    BadProject bad(2);
    const std::string first = curl_transport(tls_pin(bad.key.public_key()))
                                  ->send({.url = bad.project.invite().origin + "/v1/manifest"}, {})
                                  .body;
    QVERIFY(donate(bad.project.volunteer(), bad.project.invite(), {}));
    // The old status goes with it, so that the volunteer does not take the project for finished.
    const Tamper replay = [&, old_status = bad.editing("status", setting("/state", "training"))](
                              const TransportRequest& request, TransportResponse& response) {
      old_status(request, response);
      if (request.url.ends_with("/v1/manifest")) response.body = first;
    };
    Volunteer volunteer(bad.options(replay));
    volunteer.join(bad.project.invite());
    QTRY_VERIFY2_WITH_TIMEOUT(volunteer.view().details.find("older than one that it sent") != std::string::npos,
                              volunteer.view().sentence.c_str(), 60'000);
  }

  void no_name_from_a_server_becomes_a_path() {
    BadProject bad;
    const std::string escape = "../../../escaped";
    const Json hub = {{"repository", "owl/small"},
                      {"revision", std::string(40, 'a')},
                      {"files", Json::array({{{"name", escape}, {"blob", blob_of(1)}}})}};
    VERIFY_CONTAINS(bad.error_with("manifest", setting("/lines/0/head/hash", escape)), "hexadecimal");
    VERIFY_CONTAINS(bad.error_with("manifest", setting("/hub", hub)), "is not the name of a model");
    for (const char* const field : {"/inputs/0/hash", "/job/model/weights", "/job/rows/0/shard"})
      VERIFY_CONTAINS(bad.error_with("unit", setting(field, escape)), "hexadecimal");
    VERIFY_CONTAINS(bad.error_with("unit", setting("/id", escape)), "whole number");

    BadProject named;
    const Tamper rename = named.editing("manifest", [&](Json& manifest) {
      manifest["name"] = escape;
      manifest["lines"][0]["name"] = escape;
    });
    QVERIFY(donate(named.options(rename), named.project.invite(), {}));
    for (const Path& file : std::filesystem::recursive_directory_iterator(named.project.scratch().parent_path()))
      QVERIFY2(!file.filename().string().starts_with("escaped"), file.c_str());
  }
};

QTEST_GUILESS_MAIN(TestBadProjects)
#include "test_bad_projects.moc"
