// These tests pin the names of states and refusals on the wire, and check that names from a later Lullwork are
// accepted.
#include <nlohmann/json.hpp>

#include "core/protocol/messages/credit_messages.h"
#include "core/protocol/messages/payloads.h"
#include "core/protocol/messages/work_messages.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

SigningKey project() { return SigningKey(std::string(32, 'p')); }

Json payload_of(const std::string& envelope) {
  return Json::parse(Json::parse(envelope).at("payload").get<std::string>());
}

// The tables go by position, so a missing name would shift `unknown` away from the last enumerator.
template <NamedEnum Enum>
bool names_every_enumerator() {
  return enum_named<Enum>("unknown") == Enum::unknown;
}

std::optional<RefusalCode> lease_refusal(const Json& refusal) {
  Json json = Json::parse(encode_answer(LeaseAnswer{.manifest = "{}"}));
  json["refusal"] = refusal;
  return decode_lease_answer(to_text(json)).refusal;
}

}  // namespace

class TestWireNames : public QObject {
  Q_OBJECT

 private slots:
  void every_enumerator_has_a_name() {
    QVERIFY(names_every_enumerator<ProjectState>());
    QVERIFY(names_every_enumerator<Standing>());
    QVERIFY(names_every_enumerator<CreditState>());
    QVERIFY(names_every_enumerator<InviteState>());
    QVERIFY(names_every_enumerator<ContenderRole>());
    QVERIFY(names_every_enumerator<RefusalCode>());
  }

  void renamed_enumerators_keep_their_wire_names() {
    QCOMPARE(payload_of(sign_status(project(), {.state = ProjectState::not_started})).value("state", ""), "new");
    QCOMPARE(payload_of(sign(project(), Receipt{.credit = CreditState::voided})).value("credit", ""), "void");
    QCOMPARE(Refusal(RefusalCode::unsigned_message, "").code_name(), "unsigned");
    const Refusal stale(RefusalCode::stale_nonce, "Again.");
    QCOMPARE(encode_refusal(stale), R"({"error":"stale_stamp","reason":"Again.","version":1})");
    QCOMPARE(stale.http_status(), 403);
  }

  void a_state_from_a_later_version_is_accepted() {
    const PublicKey key = project().public_key();
    Json status = payload_of(sign_status(project(), {}));
    status["state"] = "hibernating";
    QCOMPARE(open_status(sign_envelope(project(), "status", key, status), key).state, ProjectState::unknown);

    Json report = payload_of(sign(project(), CreditReport{.volunteer = key, .units = {{7, CreditState::earned}}}));
    report["standing"] = "honoured";
    report["units"].push_back({{"unit", 8}, {"credit", "doubled"}, {"reason", ""}});
    const CreditReport read = open_credit_report(sign_envelope(project(), "verdicts", key, report), key);
    QCOMPARE(read.standing, Standing::unknown);
    QCOMPARE(read.units.at(0).credit, CreditState::earned);
    QCOMPARE(read.units.at(1).credit, CreditState::unknown);
  }

  void a_refusal_from_a_later_version_is_not_foreign() {
    const std::string body = R"({"error":"invite_on_hold","reason":"Wait.","version":1})";
    const Refusal later = decode_refusal(403, body);
    QVERIFY(later.is(RefusalCode::unknown) && later.is_about_invite() && !later.is_foreign());
    QCOMPARE(encode_refusal(later), body);
    QVERIFY(decode_refusal(502, "<html>Bad gateway</html>").is_foreign());
  }

  void a_lease_is_refused_by_any_code_but_an_empty_one() {
    QVERIFY(lease_refusal("banned") == RefusalCode::banned);
    QVERIFY(lease_refusal("too_noisy") == RefusalCode::unknown);
    QVERIFY(!lease_refusal(""));
    QVERIFY(!lease_refusal(nullptr));
  }
};

QTEST_GUILESS_MAIN(TestWireNames)
#include "test_wire_names.moc"
