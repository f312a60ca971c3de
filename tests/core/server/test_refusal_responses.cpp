// These tests check that every error reaches a client as the protocol's JSON refusal.
#include "core/http/http_error.h"
#include "core/server/refusal_responses.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

std::string received(const Error& error) {
  const HttpResponse response = refusal_response(error);
  const Refusal refusal = decode_refusal(response.status, response.body);
  return formatted("{} {}: {}", response.status, refusal.code_name(), refusal.what());
}

}  // namespace

class TestRefusalResponses : public QObject {
  Q_OBJECT

 private slots:
  void an_http_error_keeps_its_status_and_gains_a_code() {
    using enum HttpError::Status;
    QCOMPARE(received(HttpError(bad_request, "No.")), "400 malformed: No.");
    QCOMPARE(received(HttpError(not_found, "No.")), "404 not_found: No.");
    QCOMPARE(received(HttpError(content_too_large, "No.")), "413 oversized: No.");
    QCOMPARE(received(HttpError(range_not_satisfiable, "No.")), "416 wrong_offset: No.");
    QCOMPARE(received(HttpError(unprocessable_content, "No.")), "422 misshapen: No.");
    QCOMPARE(received(HttpError(service_unavailable, "No.")), "503 unavailable: No.");
  }

  void a_refusal_keeps_its_code_and_any_other_error_is_the_servers_own() {
    QCOMPARE(received(Refusal(RefusalCode::too_many_requests, "Wait.")), "429 too_many_requests: Wait.");
    QCOMPARE(received(Error("The disk is full.")), "503 unavailable: The disk is full.");
  }

  void a_wait_travels_in_the_retry_after_header() {
    const std::vector<std::pair<std::string, std::string>> headers = {{"Retry-After", "12"}};
    QVERIFY(refusal_response(HttpError(HttpError::Status::service_unavailable, "Wait.", 12)).headers == headers);
    Refusal refusal(RefusalCode::too_many_requests, "Wait.");
    QVERIFY(refusal_response(refusal).headers.empty());
    refusal.retry_after_seconds = 12;
    QVERIFY(refusal_response(refusal).headers == headers);
  }
};

QTEST_GUILESS_MAIN(TestRefusalResponses)
#include "test_refusal_responses.moc"
