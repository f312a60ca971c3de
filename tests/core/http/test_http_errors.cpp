// These tests check the errors that the HTTP server raises by itself, and its plain responses to them.
#include "core/http/byte_range.h"
#include "core/http/http_server.h"
#include "core/http/load_shedder.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

int status_of_upload(std::string_view content_range, uint64_t length) {
  try {
    upload_offset(content_range, length, 10);
    return 200;
  } catch (const Error& error) {
    return plain_error_response(error).status;
  }
}

}  // namespace

class TestHttpErrors : public QObject {
  Q_OBJECT

 private slots:
  void an_upload_must_fit_its_slot() {
    QCOMPARE(status_of_upload("", 10), 200);
    QCOMPARE(status_of_upload("", 11), 413);
    QCOMPARE(status_of_upload("", 9), 422);
    QCOMPARE(status_of_upload("bytes 2-5/10", 4), 200);
    QCOMPARE(status_of_upload("bytes 2-5/11", 4), 413);
    QCOMPARE(status_of_upload("bytes 2-5/9", 4), 422);
    QCOMPARE(status_of_upload("bytes 2-5/10", 3), 400);
  }

  void an_overloaded_server_says_when_to_return() {
    LoadShedder shedder;
    QVERIFY(!shedder.must_shed());
    shedder.queued_requests = 256;
    QVERIFY(shedder.must_shed());
    const HttpResponse response = plain_error_response(shedder.overload_error());
    QCOMPARE(response.status, 503);
    QCOMPARE(response.headers.at(0).first, "Retry-After");
    QCOMPARE_GE(std::stoi(response.headers.at(0).second), 10);
  }

  void any_other_error_is_the_servers_own() {
    const HttpResponse response = plain_error_response(Error("The disk is full."));
    QVERIFY(response.status == 503 && response.body == "The disk is full." && response.headers.empty());
  }
};

QTEST_GUILESS_MAIN(TestHttpErrors)
#include "test_http_errors.moc"
