// The real volunteer against a real server, with the wire between them tampered with.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/clock.h"
#include "core/base/json.h"
#include "core/net/retry.h"
#include "core/protocol/refusal.h"
#include "core/volunteer/history/history.h"
#include "core/volunteer/home.h"
#include "tests/support/checks.h"
#include "tests/support/tampering.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

struct Donor {
  explicit Donor(int64_t rounds, const Overrides& overrides = {}) : project(rounds, overrides) {
    project.serve();
    options = project.volunteer();
    invite = project.invite();
  }

  bool run(const Tamper& tamper = [](const HttpCall&, HttpAnswer&) {}) {
    options.edges.adapt_transports = [=](const TransportFactory& real) { return tampered(real, tamper); };
    return donate(options, invite, {});
  }
  // Oldest first.
  std::string outcomes() const {
    std::vector<std::string> all;
    for (const HistoryEntry& entry : History(Home(options.home).history_file()).entries())
      all.insert(all.begin(), entry.outcome);
    return joined(all, " ");
  }

  TestProject project;
  VolunteerOptions options;
  Invite invite;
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

class TestDonation : public QObject {
  Q_OBJECT

 private slots:
  void it_fetches_the_next_shards_while_it_trains_and_none_twice() {
    // A unit reads one shard of 255 kB.
    TestProject project(1, {{"recipe.rows_per_step", "2400"}, {"tokens", "576000"}}, "nano", 700'000);
    project.serve();
    std::mutex mutex;
    int results = 0;
    // For each time that it was fetched: the results sent before then.
    std::map<std::string, std::vector<int>> fetched;
    VolunteerOptions options = project.volunteer();
    options.overrides.pace = 0.5;
    options.edges.adapt_transports = [&](const TransportFactory& real) {
      return tampered(real, [&](const HttpCall& call, HttpAnswer& answer) {
        const std::scoped_lock lock(mutex);
        if (call.url.ends_with("/v1/result") && decode_result_answer(answer.body).receipt) ++results;
        fetched[call.url.substr(call.url.rfind('/') + 1)].push_back(results);
      });
    };
    QVERIFY(donate(options, project.invite(), {}));
    const Rows shards = project.folder().data().training;
    QCOMPARE(fetched[shards.at(1).shard], std::vector{0});
    QCOMPARE(fetched[shards.at(2).shard], std::vector{1});
    QVERIFY(!fetched.contains(shards.at(3).shard));
  }

  void alone_it_finishes_a_project_with_one_snapshot_and_then_updates() {
    Donor volunteer(6);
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

  void it_refuses_a_manifest_unit_or_receipt_with_a_wrong_signature_and_asks_again() {
    Donor volunteer(2);
    // A project that has never answered is not waited for, since the link may be wrong.
    VERIFY_FAILS(volunteer.run(alter("/v1/status", "")), "signature of the status is wrong");
    std::mutex mutex;
    std::vector<std::pair<std::string, std::string>> to_alter = {
        {"/v1/result", "receipt"}, {"/v1/lease", "unit"}, {"/v1/lease", "manifest"}};
    std::string log;
    volunteer.options.log = [&](const std::string& line) {
      const std::scoped_lock lock(mutex);
      log += line;
    };
    QVERIFY(volunteer.run([&](const HttpCall& call, HttpAnswer& answer) {
      const std::scoped_lock lock(mutex);
      if (to_alter.empty() || answer.body.find('"' + to_alter.back().second + "\":{") == std::string::npos) return;
      alter(to_alter.back().first, to_alter.back().second)(call, answer);
      to_alter.pop_back();
    }));
    for (const std::string part : {"manifest", "unit", "receipt"})
      VERIFY_CONTAINS(log, "signature of the " + part + " is wrong");
    QCOMPARE(volunteer.outcomes(), "accepted accepted");
  }

  void it_refuses_a_status_signed_by_another_key() {
    Donor volunteer(1);
    const SigningKey impostor = SigningKey::generate();
    const Tamper sign_again = [&](const HttpCall& call, HttpAnswer& answer) {
      if (!call.url.ends_with("/v1/status")) return;
      const std::string payload = Json::parse(answer.body)["payload"];
      answer.body = to_text({{"payload", payload},
                             {"key", impostor.public_key()},
                             {"signature", impostor.sign("lullwork/status\n" + payload)}});
    };
    VERIFY_FAILS(volunteer.run(sign_again), "is not the project's");
    volunteer.invite.project_key = impostor.public_key();
    VERIFY_FAILS(volunteer.run(), "does not hold the key in the invite link");
  }

  void it_refuses_altered_blobs_and_fetches_them_again() {
    Donor volunteer(1);
    int downloads = 0;
    const Tamper flip_a_bit = [&](const HttpCall& call, HttpAnswer&) {
      if (!call.download_to || ++downloads > 2) return;
      std::string bytes = read_file(*call.download_to);
      bytes.back() ^= 1;
      write_file(*call.download_to, bytes);
    };
    QVERIFY(volunteer.run(flip_a_bit));
    QCOMPARE(downloads, 4);
    QCOMPARE(volunteer.outcomes(), "accepted");
  }

  void it_stops_after_five_units_in_a_row_have_failed() {
    Donor volunteer(1);
    const Tamper withhold = [](const HttpCall& call, HttpAnswer& answer) {
      if (call.download_to) answer = {404, encode_refusal({refused::not_found, "That blob is no longer kept."})};
    };
    VERIFY_FAILS(volunteer.run(withhold), "Stopped after 5 failures in a row. That blob is no longer kept.");
    QCOMPARE(volunteer.outcomes(), "failed failed failed failed failed");
  }

  void lost_answers_cost_no_credit_and_earn_none_twice() {
    Donor volunteer(3);
    std::atomic<int> calls = 0;
    QVERIFY(volunteer.run([&](const HttpCall&, HttpAnswer&) {
      if (++calls % 5 == 0) throw NetworkError("The line dropped.");
    }));
    QCOMPARE(volunteer.outcomes(), "accepted accepted accepted");
    QCOMPARE(volunteer.project.status().credited_tokens, 3 * TestProject::round_tokens);
  }

  void progress_keeps_a_unit_that_outlasts_its_lease() {
    Donor volunteer(1, {{"server.lease_seconds", "2"}});
    QVERIFY(volunteer.run([](const HttpCall& call, HttpAnswer&) {
      for (int piece = 0; call.download_to && piece < 4; ++piece) {
        sleep_for(0.4);
        call.on_progress(piece);
      }
    }));
    QCOMPARE(volunteer.outcomes(), "accepted");
  }

  void a_device_that_is_too_slow_is_told_why() {
    Donor volunteer(
        1,
        {{"recipe.steps", "1000"}, {"recipe.rows_per_step", "65536"}, {"recipe.min_rows", "65536"}, {"tokens", "2e9"}});
    volunteer.options.overrides.pace = 0.05;
    volunteer.options.overrides.rehearsal = true;
    VERIFY_FAILS(volunteer.run(), "to finish the smallest unit in ten minutes");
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

QTEST_GUILESS_MAIN(TestDonation)
#include "test_donation.moc"
