// The real agent against a real server, with the wire between them tampered with.
#include <algorithm>

#include "core/base/json.h"
#include "core/net/retry.h"
#include "core/tensors/delta_codec.h"
#include "core/tensors/safetensors.h"
#include "core/volunteer/history.h"
#include "core/volunteer/home.h"
#include "core/volunteer/input_fetcher.h"
#include "tests/support/checks.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

using Tamper = std::function<void(const HttpCall& call, HttpAnswer& answer)>;

class TamperedTransport : public Transport {
 public:
  TamperedTransport(const std::string& pin, Tamper tamper) : real_(curl_transport(pin)), tamper_(std::move(tamper)) {}

  HttpAnswer send(const HttpCall& call, const std::stop_token& stop) override {
    HttpAnswer answer = real_->send(call, stop);
    tamper_(call, answer);
    return answer;
  }

 private:
  std::unique_ptr<Transport> real_;
  Tamper tamper_;
};

struct Volunteer {
  explicit Volunteer(int64_t rounds, const Overrides& overrides = {}) : project(rounds, overrides) {
    project.serve();
    options = project.agent();
  }

  bool run(const Tamper& tamper = [](const HttpCall&, HttpAnswer&) {}) {
    options.make_transport = [=](const std::string& pin) { return std::make_unique<TamperedTransport>(pin, tamper); };
    stop = {};
    return donate(options, stop.get_token());
  }
  // Oldest first.
  std::string outcomes() const {
    std::vector<std::string> all;
    for (const HistoryEntry& entry : History(Home(options.home).history_file()).entries())
      all.insert(all.begin(), entry.outcome);
    return joined(all, " ");
  }

  TestProject project;
  AgentOptions options;
  std::stop_source stop;
};

// Changes one signed part of the answers on a route. With no name, the whole answer is that part.
Tamper alter(const std::string& route, const std::string& part) {
  return [=](const HttpCall& call, HttpAnswer& answer) {
    if (!call.url.ends_with(route)) return;
    Json json = Json::parse(answer.body);
    Json& envelope = part.empty() ? json : json[part];
    if (!envelope.is_null()) envelope["payload"] = envelope["payload"].get<std::string>() + " ";
    answer.body = to_text(json);
  };
}

}  // namespace

class TestAgent : public QObject {
  Q_OBJECT

 private slots:
  void alone_it_finishes_a_project_with_one_snapshot_and_then_updates() {
    Volunteer volunteer(6);
    int snapshots = 0;
    QVERIFY(volunteer.run([&](const HttpCall& call, HttpAnswer&) {
      if (call.download_to && read_file(*call.download_to).find("lullwork_snapshot") != std::string::npos) ++snapshots;
    }));
    QCOMPARE(snapshots, 1);
    const ProjectStatus status = volunteer.project.status();
    QCOMPARE(status.tokens, 6 * TestProject::round_tokens);
    QCOMPARE(History(Home(volunteer.options.home).history_file()).earned_tokens(), status.credited_tokens);
    QCOMPARE_LT(status.curve.back().loss, status.curve.front().loss - 1);
  }

  void it_refuses_a_manifest_unit_or_receipt_with_a_wrong_signature() {
    Volunteer volunteer(2);
    VERIFY_FAILS(volunteer.run(alter("/v1/manifest", "")), "signature of the manifest is wrong");
    VERIFY_FAILS(volunteer.run(alter("/v1/lease", "manifest")), "signature of the manifest is wrong");
    VERIFY_FAILS(volunteer.run(alter("/v1/lease", "unit")), "signature of the unit is wrong");
    QCOMPARE(volunteer.outcomes(), "");
    VERIFY_FAILS(volunteer.run(alter("/v1/result", "receipt")), "signature of the receipt is wrong");
  }

  void it_refuses_a_manifest_signed_by_another_key() {
    Volunteer volunteer(1);
    const SigningKey impostor = SigningKey::generate();
    const Tamper sign_again = [&](const HttpCall&, HttpAnswer& answer) {
      const std::string payload = Json::parse(answer.body)["payload"];
      answer.body = to_text({{"payload", payload},
                             {"key", impostor.public_key()},
                             {"signature", impostor.sign("lullwork/manifest\n" + payload)}});
    };
    VERIFY_FAILS(volunteer.run(sign_again), "is not the project's");
    volunteer.options.invite.project_key = impostor.public_key();
    VERIFY_FAILS(volunteer.run(), "does not hold the key in the invite link");
  }

  void it_refuses_altered_blobs_and_stops_after_five_failures() {
    Volunteer volunteer(1);
    const Tamper flip_a_bit = [](const HttpCall& call, HttpAnswer&) {
      if (!call.download_to) return;
      std::string bytes = read_file(*call.download_to);
      bytes.back() ^= 1;
      write_file(*call.download_to, bytes);
    };
    VERIFY_FAILS(volunteer.run(flip_a_bit), "Stopped after 5 failures in a row. Refused the blob");
    QCOMPARE(volunteer.outcomes(), "failed failed failed failed failed");
  }

  void lost_answers_cost_no_credit_and_earn_none_twice() {
    Volunteer volunteer(3);
    int calls = 0;
    QVERIFY(volunteer.run([&](const HttpCall&, HttpAnswer&) {
      if (++calls % 5 == 0) throw NetworkError("The line dropped.");
    }));
    QCOMPARE(volunteer.outcomes(), "accepted accepted accepted");
    QCOMPARE(volunteer.project.status().credited_tokens, 3 * TestProject::round_tokens);
  }

  void a_pause_hands_the_unit_back_and_keeps_a_finished_result() {
    Volunteer volunteer(2);
    for (const Activity when : {Activity::training, Activity::uploading}) {
      volunteer.options.on_status = [&](const AgentStatus& status) {
        if (status.activity == when) volunteer.stop.request_stop();
      };
      QVERIFY(!volunteer.run());
    }
    QCOMPARE(volunteer.outcomes(), "returned uploading");
    volunteer.options.on_status = [](const AgentStatus&) {};
    QVERIFY(volunteer.run());
    QCOMPARE(volunteer.outcomes(), "returned accepted accepted accepted");
  }

  void progress_keeps_a_unit_that_outlasts_its_lease() {
    Volunteer volunteer(1, {{"server.lease_seconds", "2"}});
    volunteer.options.on_status = [](const AgentStatus& status) {
      if (status.activity == Activity::training) sleep_for(0.6);
    };
    QVERIFY(volunteer.run());
    QCOMPARE(volunteer.outcomes(), "accepted");
  }

  void a_device_that_is_too_slow_is_told_why() {
    Volunteer volunteer(
        1,
        {{"recipe.steps", "1000"}, {"recipe.rows_per_step", "65536"}, {"recipe.min_rows", "65536"}, {"tokens", "2e9"}});
    volunteer.options.pace = 0.05;
    volunteer.options.give_up_if_too_slow = true;
    VERIFY_FAILS(volunteer.run(), "to finish the smallest unit in ten minutes");
  }

  void on_a_wrong_hash_it_fetches_one_snapshot_and_then_stops() {
    const ScratchFolder scratch;
    const BlobFolder server(scratch.path() / "server");
    const BlobFolder cache(scratch.path() / "cache");
    const auto snapshot = [&](float value) {
      return server.add(encode_safetensors({{"w", {{999}, std::vector<float>(999, value)}}}));
    };
    const BlobRef adds_one = server.add(encode_delta({{"w", {{999}, std::vector<float>(999, 1)}}}));
    std::vector<BlobRef> fetched;
    InputFetcher fetcher(
        cache, [&](const BlobRef& blob) { fetched.push_back(cache.add(read_file(server.path_of(blob.hash)))); },
        log_nowhere);
    const auto step = [&](float from, float to) {
      fetcher.fetch(snapshot(to),
                    {.lines = {{.head = snapshot(to), .chain = {{snapshot(from).hash, snapshot(to).hash, adds_one}}}}});
    };
    step(0, 1);
    step(1, 2);
    write_file(cache.path_of(snapshot(2).hash), "damaged");
    step(2, 3);
    step(3, 7);
    QVERIFY((fetched == std::vector{snapshot(1), adds_one, snapshot(3), snapshot(7)}));
    VERIFY_FAILS(step(7, 9), "did not lead to the weights");
  }

  void waits_double_up_to_a_minute() {
    QCOMPARE(backoff_seconds(1, 0), 0.25);
    QCOMPARE(backoff_seconds(4, 0.5), 3.0);
    QCOMPARE(backoff_seconds(1000, 1), 60.0);
  }

  void an_invite_is_found_inside_a_chat_message() {
    const std::string link = "https://[::1]:7355/#key=" + std::string(64, 'a');
    QCOMPARE(parse_invite("see https://example.org and join (" + link + ").\n").link(), link);
    VERIFY_FAILS(parse_invite(link.substr(0, 60)), "Copy the whole link");
    VERIFY_FAILS(parse_invite("https://a@b/#key=" + std::string(64, 'a')), "not an address");
  }
};

QTEST_GUILESS_MAIN(TestAgent)
#include "test_agent.moc"
