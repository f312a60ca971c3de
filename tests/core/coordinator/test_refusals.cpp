// What the real server refuses over HTTPS, and with which reason.
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/base/json.h"
#include "core/crypto/certificate.h"
#include "core/crypto/sha256.h"
#include "core/volunteer/projects/project_client.h"
#include "tests/support/checks.h"
#include "tests/support/stamping.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

// A served project, and a volunteer who holds its first round.
struct Visit {
  Visit() {
    project.serve();
    key = project.invite().project_key;
    transport = curl_transport(tls_pin(key));
    unit = lease(volunteer);
    delta = flat_delta(unit.job, 0.01F);
  }

  Unit lease(const SigningKey& who) const {
    return ProjectClient(project.invite(), curl_transport).lease(who, {"cpu", 1000}).unit.value_or(Unit{});
  }
  // The status, then the body or the refusal.
  std::string send(HttpCall call) const {
    call.url.insert(0, project.invite().origin);
    const HttpAnswer answer = transport->send(call, {});
    if (answer.status == 200) return "200 " + answer.body;
    const Refusal refusal = decode_refusal(answer.status, answer.body);
    return formatted("{} {}: {}", answer.status, refusal.code(), refusal.what());
  }
  std::string post(const std::string& envelope, const SigningKey& who) const {
    return send({.method = "POST", .url = "/v1/result", .json = with_stamp(project.invite(), who, envelope)});
  }
  std::string post(const std::string& envelope) const { return post(envelope, volunteer); }
  Result result_of(const std::string& bytes) const {
    return {unit.id, {{"delta", {sha256(bytes), std::ssize(bytes)}}}, {{"loss", 1}}};
  }
  std::string put(const std::string& envelope, const std::string& bytes) const {
    write_file(project.scratch() / "upload", bytes);
    return send({.method = "PUT",
                 .url = decode_result_answer(post(envelope).substr(4)).uploads.at("delta"),
                 .upload_from = project.scratch() / "upload"});
  }
  std::string submit(const std::string& bytes) const {
    const std::string envelope = sign(volunteer, key, result_of(bytes));
    put(envelope, bytes);
    return post(envelope);
  }

  TestProject project{2};
  SigningKey volunteer = SigningKey::generate();
  std::string key;
  std::unique_ptr<Transport> transport;
  Unit unit;
  std::string delta;
};

}  // namespace

class TestRefusals : public QObject {
  Q_OBJECT

 private slots:
  void forged_results_are_refused_and_cannot_harm_the_lease() {
    const Visit visit;
    const Result result = visit.result_of(visit.delta);
    const std::string envelope = sign(visit.volunteer, visit.key, result);
    Json unsigned_result = Json::parse(envelope);
    unsigned_result.erase("signature");
    VERIFY_CONTAINS(visit.post(to_text(unsigned_result)), "401 unsigned: The message is not signed.");
    VERIFY_CONTAINS(visit.post(std::string(envelope).replace(envelope.find("1.0"), 3, "0.5")), "401 bad_signature");
    VERIFY_CONTAINS(visit.post(sign(visit.volunteer, visit.key, Release{"cpu"})), "401 bad_signature");
    const SigningKey stranger = SigningKey::generate();
    VERIFY_CONTAINS(visit.post(sign(stranger, visit.key, result), stranger), "403 not_your_lease");
    VERIFY_CONTAINS(visit.post(sign(visit.volunteer, std::string(64, 'a'), result)), "403 wrong_project");
    VERIFY_CONTAINS(visit.post(sign(visit.volunteer, visit.key, Result{.unit = 99})), "404 not_found");
    VERIFY_CONTAINS(visit.post("not JSON"), "400 malformed");
    visit.put(envelope, flat_delta(visit.unit.job, 0.02F));
    VERIFY_CONTAINS(visit.post(envelope), "422 altered");
    // The two that are no envelopes never got as far as being results.
    QCOMPARE(visit.project.status().rejected, 6);
    QCOMPARE(visit.project.status().credited_tokens, 0);

    const ResultAnswer answer = decode_result_answer(visit.submit(visit.delta).substr(4));
    QVERIFY(!open_receipt(answer.receipt.value_or(""), visit.key).late);
    QTRY_COMPARE_WITH_TIMEOUT(visit.project.status().round, 1, 60'000);
  }

  void a_misshapen_delta_earns_nothing_and_frees_its_rows() {
    const Visit visit;
    std::string renamed = visit.delta;
    renamed.replace(renamed.find("lm_head"), 7, "lm_hand");
    VERIFY_CONTAINS(visit.submit(renamed), "422 misshapen: The delta lacks the tensor lm_head.weight.");
    VERIFY_CONTAINS(visit.post(sign(visit.volunteer, visit.key, visit.result_of(visit.delta))), "409 already_settled");
    QCOMPARE(visit.lease(SigningKey::generate()).tokens, visit.unit.tokens);
    QCOMPARE(visit.project.status().credited_tokens, 0);
  }

  void values_that_are_not_finite_or_could_overflow_are_refused() {
    Visit visit;
    Result result = visit.result_of(visit.delta);
    result.scores["loss"] = NAN;
    VERIFY_CONTAINS(visit.post(sign(visit.volunteer, visit.key, result)), "422 not_finite");
    // The first level of the first tensor, after its name and two sizes.
    std::string poisoned = visit.delta;
    poisoned.replace(poisoned.find("lm_head.weight") + std::strlen("lm_head.weight") + 9, 2, "\xC0\x7F");
    VERIFY_CONTAINS(visit.submit(poisoned), "422 not_finite");
    visit.unit = visit.lease(visit.volunteer);
    VERIFY_CONTAINS(visit.submit(flat_delta(visit.unit.job, 1e25F)), "the limit is 65536");
  }

  void oversized_input_is_refused_before_it_is_stored() {
    const Visit visit;
    VERIFY_CONTAINS(visit.post(std::string(100'000, ' ')), "413 oversized");
    Result result = visit.result_of(visit.delta);
    VERIFY_CONTAINS(visit.put(sign(visit.volunteer, visit.key, result), visit.delta + "x"), "413 oversized");
    result.blobs["delta"].bytes = 1 << 30;
    VERIFY_CONTAINS(visit.post(sign(visit.volunteer, visit.key, result)), "413 oversized");
    QCOMPARE(visit.project.status().bytes_up, 0);
  }

  void a_newer_message_is_refused_by_name() {
    const Visit visit;
    const std::string payload = R"({"version": 2})";
    const Json envelope = {{"payload", payload},
                           {"key", visit.volunteer.public_key()},
                           {"signature", visit.volunteer.sign("lullwork/result\n" + payload)}};
    VERIFY_CONTAINS(visit.post(to_text(envelope)), "400 newer_version: The result has format version 2");
  }

  void only_published_blobs_are_served() {
    const Visit visit;
    VERIFY_CONTAINS(visit.send({.url = "/v1/blobs/" + std::get<TrainJob>(visit.unit.job).rows.at(0).shard}),
                    "200 LWSH");
    const Json prepared = Json::parse(read_file(visit.project.folder().path() / "prepared.json"));
    VERIFY_CONTAINS(visit.send({.url = "/v1/blobs/" + prepared["held_out"][0]["hash"].get<std::string>()}), "404 ");
    VERIFY_CONTAINS(visit.send({.url = "/v1/blobs/..%2Fproject.key"}), "404 ");
    VERIFY_CONTAINS(
        visit.send({.method = "PUT", .url = "/v1/uploads/guess", .upload_from = visit.project.scratch() / "text.txt"}),
        "404 ");
  }
};

QTEST_GUILESS_MAIN(TestRefusals)
#include "test_refusals.moc"
