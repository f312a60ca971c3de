// These tests check that broken transfers resume in both directions, and that the server counts the bytes that moved.
#include "core/http/byte_range.h"
#include "tests/support/checks.h"
#include "tests/support/network/small_proxy.h"
#include "tests/support/network/tampering.h"
#include "tests/support/network/transfers.h"

using namespace lullwork;
namespace fs = std::filesystem;

namespace {

Path partial_of(const Transfers& transfers, const Hash& hash) {
  return transfers.cache.incoming_folder() / (hash.hex() + ".part");
}

std::vector<Path> server_uploads(const Transfers& transfers) {
  return {fs::directory_iterator(transfers.project.folder().path() / "blobs" / "uploads"), {}};
}

// Drops the connection when about half of the delta has been sent, and returns the error.
std::string break_an_upload(Transfers& transfers) {
  SmallProxy proxy(transfers.port());
  transfers.link.configure({.proxy = "http://" + proxy.address()});
  proxy.bytes_until_drop = transfers.delta.bytes / 2;
  const std::string error =
      error_of([&] { transfers.distant_client().deliver(transfers.volunteer, transfers.result, transfers.cache, {}); });
  return QTest::qWaitFor([&] { return transfers.project.status().bytes_up > 0; }, 60'000) ? error : "Nothing arrived.";
}

}  // namespace

class TestResuming : public QObject {
  Q_OBJECT

 private slots:
  void a_download_resumes_after_a_dropped_connection_and_after_a_stop() {
    Transfers transfers;
    const Path partial = partial_of(transfers, transfers.snapshot.hash);
    SmallProxy proxy(transfers.port());
    transfers.link.configure({.proxy = "http://" + proxy.address()});
    proxy.bytes_until_drop = 500'000;
    VERIFY_FAILS(transfers.distant_client().download(transfers.snapshot, transfers.cache, {}), "Cannot reach");
    QCOMPARE_GT(fs::file_size(partial), 400'000U);

    std::vector<int64_t> progress;
    std::stop_source stop;
    ProjectClient client = transfers.client(stop.get_token());
    const BytesCallback stop_at_once = [&](int64_t bytes) {
      progress.push_back(bytes);
      stop.request_stop();
    };
    VERIFY_FAILS(client.download(transfers.snapshot, transfers.cache, stop_at_once), "Stopped");
    QCOMPARE_GT(progress.front(), 400'000);
    QCOMPARE(static_cast<int64_t>(fs::file_size(partial)), progress.back());

    client.set_stop({});
    client.download(transfers.snapshot, transfers.cache, stop_at_once);
    QVERIFY(std::ranges::is_sorted(progress) && progress.back() == transfers.snapshot.bytes);
    QVERIFY(describe_file(transfers.cache.path_of(transfers.snapshot.hash)) == transfers.snapshot &&
            !fs::exists(partial));
    QCOMPARE_LT(transfers.link.take_bytes_moved().down, transfers.snapshot.bytes + 50'000);
  }

  void only_the_missing_bytes_are_sent_and_a_damaged_part_is_replaced() {
    Transfers transfers;
    const BlobRef& blob = transfers.snapshot;
    const std::string bytes = read_file(ProjectFolder::blobs_in(transfers.project.folder().path()).path_of(blob.hash));
    int64_t expected = 0;
    for (const auto& [kept, cost] : {std::pair(bytes.substr(0, 1'000'000), blob.bytes - 1'000'000),
                                     {bytes, 0},
                                     {bytes + "x", blob.bytes},
                                     {std::string(1000, '\0'), (2 * blob.bytes) - 1000}}) {
      write_file(partial_of(transfers, blob.hash), kept);
      transfers.client().download(blob, transfers.cache, {});
      QVERIFY(read_file(transfers.cache.path_of(blob.hash)) == bytes);
      expected += cost;
      QTRY_COMPARE(transfers.project.status().bytes_down, expected);
      transfers.cache.remove(blob.hash);
    }
  }

  void partial_files_that_cannot_be_resumed_are_deleted() {
    Transfers transfers;
    const BlobRef& blob = transfers.snapshot;
    const Hash outdated(std::string(64, 'a'));
    const Hash larger(std::string(64, 'b'));
    write_file(partial_of(transfers, outdated), "old weights");
    write_file(partial_of(transfers, larger), std::string(blob.bytes + 1, 'x'));
    const auto spoil = [](const TransportRequest& request, TransportResponse&) {
      write_file(request.download_to.value_or(""), "rotten");
    };
    ProjectClient unlucky(transfers.project.invite(), tampered(curl_transport, spoil));
    VERIFY_FAILS(unlucky.download(blob, transfers.cache, {}), "does not have that hash");
    QVERIFY(!fs::exists(partial_of(transfers, blob.hash)) && !fs::exists(partial_of(transfers, outdated)));
    QVERIFY(fs::exists(partial_of(transfers, larger)));
    VERIFY_FAILS(transfers.client().download({larger, 2 * blob.bytes}, transfers.cache, {}), "does not serve");
    QVERIFY(fs::is_empty(transfers.cache.incoming_folder()));
  }

  void an_upload_resumes_after_a_dropped_connection_and_a_restart_of_the_server() {
    Transfers transfers;
    VERIFY_CONTAINS(break_an_upload(transfers), "Cannot reach");
    transfers.project.stop_serving();
    transfers.project.serve();
    const int64_t kept = transfers.announce().received.at("delta");
    QVERIFY(kept > 0 && kept < transfers.delta.bytes / 2);
    QCOMPARE(transfers.project.status().bytes_up, kept);

    std::vector<int64_t> progress;
    const SignedReceipt receipt = transfers.client().deliver(transfers.volunteer, transfers.result, transfers.cache,
                                                             [&](int64_t bytes) { progress.push_back(bytes); });
    QVERIFY(receipt.receipt.credit == CreditState::earned && !receipt.receipt.late);
    QVERIFY(progress.front() > kept && progress.back() == transfers.delta.bytes);
    QCOMPARE(transfers.project.status().bytes_up, transfers.delta.bytes);
    QVERIFY(server_uploads(transfers).empty());
  }

  void a_part_that_was_damaged_on_the_server_costs_no_credit() {
    Transfers transfers;
    transfers.announce();
    write_file(server_uploads(transfers).at(0), std::string(1000, '\0'));
    QCOMPARE(transfers.client().deliver(transfers.volunteer, transfers.result, transfers.cache, {}).receipt.credit,
             CreditState::earned);
  }

  void damage_on_the_server_is_told_from_damage_to_the_volunteers_own_copy() {
    Transfers transfers;
    const auto damage = [&](const TransportRequest& request, TransportResponse&) {
      if (request.upload_from) write_into_file(server_uploads(transfers).at(0), 100, "torn");
    };
    ProjectClient unlucky(transfers.project.invite(), tampered(curl_transport, damage));
    QVERIFY_THROWS_EXCEPTION(NetworkError, unlucky.deliver(transfers.volunteer, transfers.result, transfers.cache, {}));
    write_into_file(transfers.cache.path_of(transfers.delta.hash), 100, "torn");
    QVERIFY_THROWS_EXCEPTION(DamagedResult,
                             transfers.client().deliver(transfers.volunteer, transfers.result, transfers.cache, {}));
  }

  void an_upload_may_leave_no_gap_and_a_range_may_not_pass_the_end() {
    const Transfers transfers;
    const Invite& invite = transfers.project.invite();
    const auto refusal_of = [&](const TransportRequest& request) {
      const TransportResponse response = curl_transport(tls_pin(invite.project_key))->send(request, {});
      return decode_refusal(response.status, response.body).code_name();
    };
    QCOMPARE(refusal_of({.method = "PUT",
                         .url = invite.origin + transfers.announce().uploads.at("delta"),
                         .upload_from = transfers.cache.path_of(transfers.delta.hash),
                         .offset = 1}),
             "wrong_offset");
    QCOMPARE(refusal_of({.url = invite.origin + "/v1/blobs/" + transfers.snapshot.hash.hex(),
                         .download_to = transfers.project.scratch() / "beyond",
                         .offset = transfers.snapshot.bytes}),
             "wrong_offset");
    QCOMPARE(upload_offset("bytes 2-5/10", 4, 10), 2);
    for (const char* range : {"bytes 2-5/5", "bytes 5-2/10", "bytes 2-6/10", "bytes -2-1/10", "bytes 2-5/*", "2-5/10"})
      VERIFY_FAILS(upload_offset(range, 4, 10), "Content-Range must be");
    VERIFY_FAILS(upload_offset("bytes 2-5/11", 4, 10), "has 11 bytes");
    for (const char* range : {"bytes=1-5", "bytes=-5", "bytes=1-,3-", "bytes=99999999999999999999-"})
      QCOMPARE(download_offset(range), 0);
  }

  void abandoned_uploads_are_bounded_and_crowd_out_no_lease() {
    Transfers transfers;
    const std::string address = transfers.announce().uploads.at("delta");
    const SigningKey restless = SigningKey::generate();
    for (size_t unit = 0; unit < max_late_uploads + 5; ++unit)
      transfers.announce(restless, transfers.finish_a_unit(restless));
    QCOMPARE(server_uploads(transfers).size(), max_late_uploads + 2);
    QCOMPARE(transfers.announce().uploads.at("delta"), address);
  }
};

QTEST_GUILESS_MAIN(TestResuming)
#include "test_resuming.moc"
