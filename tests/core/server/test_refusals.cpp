// These tests check what a real server refuses over HTTPS, and with which reason.
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/base/json.h"
#include "core/crypto/certificate.h"
#include "core/crypto/sha256.h"
#include "core/volunteer/projects/project_client.h"
#include "tests/support/checks.h"
#include "tests/support/network/raw_posts.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

// This is a served project with a volunteer who holds all of its first round.
struct LeasedProject {
  LeasedProject() {
    project.serve();
    key = project.invite().project_key;
    transport = curl_transport(tls_pin(key));
    unit = lease(volunteer);
    delta = flat_delta(unit.job, 0.01F);
  }

  Unit lease(const SigningKey& signer) const {
    return ProjectClient(project.invite(), curl_transport).lease(signer, {"cpu", 1000}).unit.value_or(Unit{});
  }
  // Returns the status, followed by the body or the refusal.
  std::string send(TransportRequest request) const {
    request.url.insert(0, project.invite().origin);
    const TransportResponse response = transport->send(request, {});
    if (response.status == 200) return "200 " + response.body;
    const Refusal refusal = decode_refusal(response.status, response.body);
    return formatted("{} {}: {}", response.status, refusal.code_name(), refusal.what());
  }
  std::string post(const std::string& envelope, const SigningKey& signer) const {
    return send(
        {.method = "POST", .url = "/v1/result", .json = with_requested_nonce(project.invite(), signer, envelope)});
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
  PublicKey key;
  std::unique_ptr<Transport> transport;
  Unit unit;
  std::string delta;
};

}  // namespace

class TestRefusals : public QObject {
  Q_OBJECT

 private slots:
  void forged_results_are_refused_and_cannot_harm_the_lease() {
    const LeasedProject leased;
    const Result result = leased.result_of(leased.delta);
    const std::string envelope = sign(leased.volunteer, leased.key, result);
    Json unsigned_result = Json::parse(envelope);
    unsigned_result.erase("signature");
    VERIFY_CONTAINS(leased.post(to_text(unsigned_result)), "401 unsigned: The message is not signed.");
    VERIFY_CONTAINS(leased.post(std::string(envelope).replace(envelope.find("1.0"), 3, "0.5")), "401 bad_signature");
    VERIFY_CONTAINS(leased.post(sign(leased.volunteer, leased.key, Release{"cpu"})), "401 bad_signature");
    const SigningKey stranger = SigningKey::generate();
    VERIFY_CONTAINS(leased.post(sign(stranger, leased.key, result), stranger), "403 not_your_lease");
    VERIFY_CONTAINS(leased.post(sign(leased.volunteer, PublicKey(std::string(64, 'a')), result)), "403 wrong_project");
    VERIFY_CONTAINS(leased.post(sign(leased.volunteer, leased.key, Result{.unit = 99})), "404 not_found");
    VERIFY_CONTAINS(leased.post("not JSON"), "400 malformed");
    leased.put(envelope, flat_delta(leased.unit.job, 0.02F));
    VERIFY_CONTAINS(leased.post(envelope), "422 altered");
    // The two messages that are not envelopes were refused earlier, and do not count as rejected results.
    QCOMPARE(leased.project.status().rejected, 6);
    QCOMPARE(leased.project.status().credited_tokens, 0);

    const ResultAnswer answer = decode_result_answer(leased.submit(leased.delta).substr(4));
    QVERIFY(!open_receipt(answer.receipt.value_or(""), leased.key).late);
    QTRY_COMPARE_WITH_TIMEOUT(leased.project.status().round, 1, 60'000);
  }

  void a_misshapen_delta_earns_nothing_and_frees_its_rows() {
    const LeasedProject leased;
    std::string renamed = leased.delta;
    renamed.replace(renamed.find("lm_head"), 7, "lm_hand");
    VERIFY_CONTAINS(leased.submit(renamed), "422 misshapen: The delta lacks the tensor lm_head.weight.");
    VERIFY_CONTAINS(leased.post(sign(leased.volunteer, leased.key, leased.result_of(leased.delta))),
                    "409 already_settled");
    QCOMPARE(leased.lease(SigningKey::generate()).tokens, leased.unit.tokens);
    QCOMPARE(leased.project.status().credited_tokens, 0);
  }

  void values_that_are_not_finite_or_could_overflow_are_refused() {
    LeasedProject leased;
    Result result = leased.result_of(leased.delta);
    result.scores["loss"] = NAN;
    VERIFY_CONTAINS(leased.post(sign(leased.volunteer, leased.key, result)), "422 not_finite");
    // A NaN replaces the first quantisation level of the first tensor, which follows its name and two sizes.
    std::string poisoned = leased.delta;
    poisoned.replace(poisoned.find("lm_head.weight") + std::strlen("lm_head.weight") + 9, 2, "\xC0\x7F");
    VERIFY_CONTAINS(leased.submit(poisoned), "422 not_finite");
    leased.unit = leased.lease(leased.volunteer);
    VERIFY_CONTAINS(leased.submit(flat_delta(leased.unit.job, 1e25F)), "the limit is 65536");
  }

  void oversized_input_is_refused_before_it_is_stored() {
    const LeasedProject leased;
    VERIFY_CONTAINS(leased.post(std::string(100'000, ' ')), "413 oversized");
    Result result = leased.result_of(leased.delta);
    VERIFY_CONTAINS(leased.put(sign(leased.volunteer, leased.key, result), leased.delta + "x"), "413 oversized");
    result.blobs["delta"].bytes = 1 << 30;
    VERIFY_CONTAINS(leased.post(sign(leased.volunteer, leased.key, result)), "413 oversized");
    QCOMPARE(leased.project.status().bytes_up, 0);
  }

  void a_newer_message_is_refused_by_name() {
    const LeasedProject leased;
    const std::string payload = R"({"version": 2})";
    const Json envelope = {{"payload", payload},
                           {"key", leased.volunteer.public_key()},
                           {"signature", leased.volunteer.sign("lullwork/result\n" + payload)}};
    VERIFY_CONTAINS(leased.post(to_text(envelope)), "400 newer_version: The result has format version 2");
  }

  void only_published_blobs_are_served() {
    const LeasedProject leased;
    VERIFY_CONTAINS(leased.send({.url = "/v1/blobs/" + std::get<TrainJob>(leased.unit.job).rows.at(0).shard.hex()}),
                    "200 LWSH");
    const Json prepared = Json::parse(read_file(leased.project.folder().path() / "prepared.json"));
    VERIFY_CONTAINS(leased.send({.url = "/v1/blobs/" + prepared["held_out"][0]["hash"].get<std::string>()}), "404 ");
    VERIFY_CONTAINS(leased.send({.url = "/v1/blobs/..%2Fproject.key"}), "404 ");
    VERIFY_CONTAINS(
        leased.send(
            {.method = "PUT", .url = "/v1/uploads/guess", .upload_from = leased.project.scratch() / "text.txt"}),
        "404 ");
  }
};

QTEST_GUILESS_MAIN(TestRefusals)
#include "test_refusals.moc"
