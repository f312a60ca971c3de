// These tests check what an invite-only project shows to strangers, to its members and to its owner.
#include <nlohmann/json.hpp>

#include "core/crypto/certificate.h"
#include "core/owner/admin/administration.h"
#include "core/owner/host/static_page.h"
#include "core/protocol/messages/payloads.h"
#include "core/volunteer/home.h"
#include "core/volunteer/projects/project_client.h"
#include "tests/support/checks.h"
#include "tests/support/network/raw_posts.h"
#include "tests/support/programs.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

// This project trains in the open until it has a curve and a sample. It then becomes invite-only, with a round to go.
struct ClosedProject {
  ClosedProject() {
    project.serve();
    donate(project.volunteer(), project.invite(), {});
    if (!QTest::qWaitFor([&] { return !project.status().sample.empty(); }, 60'000)) fail("It wrote no sample.");
    weights = client().manifest().lines.at(0).head;
    owner.extend(TestProject::round_tokens);
    owner.set_invite_only(true);
    member = Home(project.volunteer().home).existing_identity();
  }

  ProjectClient client() const { return {project.invite(), curl_transport}; }
  ProjectClient client_of(const SigningKey& reader) const {
    ProjectClient made = client();
    made.read_as(reader);
    return made;
  }
  TransportResponse get(const std::string& path, const std::string& authorization = "") const {
    return curl_transport(tls_pin(project.invite().project_key))
        ->send({.url = project.invite().origin + path, .authorization = authorization}, {});
  }
  std::string authorization_for(const SigningKey& reader, const std::string& path) const {
    const std::string ticket = decode_refusal(401, get("/v1/manifest").body).ticket;
    return read_authorization(reader, project.invite().project_key, path, ticket);
  }
  // Sends a lease request as version 0.1.0 does.
  std::string lease_as_released_client(const SigningKey& volunteer) const {
    const Json request = {{"device", "cpu"}, {"tokens_per_second", 1000}, {"wait_seconds", 0}, {"client", "0.1.0"}};
    return post_with_nonce(project.invite(), "/v1/lease", volunteer,
                           sign_envelope(volunteer, "lease", project.invite().project_key, request))
        .body;
  }

  // The mirror speaks no TLS, so volunteers turn to the project at once.
  HttpServer mirror{"127.0.0.1", 0, nullptr, {}};
  TestProject project{1, {{"server.mirrors", formatted("https://127.0.0.1:{}/blobs", mirror.port())}}};
  Administration owner{project.folder().path()};
  SigningKey member = SigningKey::generate();
  BlobRef weights;
};

}  // namespace

class TestInviteOnly : public QObject {
  Q_OBJECT

  std::unique_ptr<ClosedProject> closed_;

  void require_nothing_for(const SigningKey& reader, RefusalCode refusal) const {
    const PublicKey other = SigningKey::generate().public_key();
    for (const std::string& path :
         Words{"/v1/manifest", std::string(full_status_route), "/v1/blobs/" + closed_->weights.hash.hex(),
               "/v1/blobs/" + other.hex(), "/v1/addresses/" + closed_->weights.hash.hex(),
               path_of(CreditQuery{other, 0})}) {
      QCOMPARE(decode_refusal(401, closed_->get(path).body).code_name(), "members_only");
      QCOMPARE(decode_refusal(403, closed_->get(path, closed_->authorization_for(reader, path)).body).code(), refusal);
    }
    const LeaseAnswer lease = decode_lease_answer(closed_->lease_as_released_client(reader));
    QCOMPARE(lease.manifest, "{}");
    QVERIFY(lease.refusal == refusal);
    const ProjectStatus status = closed_->client_of(reader).status();
    QVERIFY(status.withheld && status.sample.empty() && status.curve.empty());
  }

 private slots:
  void initTestCase() { closed_ = std::make_unique<ClosedProject>(); }
  void cleanupTestCase() { closed_.reset(); }  // NOLINT(readability-identifier-naming): Qt Test calls it by this name.

  void a_stranger_gets_the_name_progress_and_leaderboard_and_no_more() {
    require_nothing_for(SigningKey::generate(), RefusalCode::invite_needed);
    const ProjectStatus status =
        Volunteer(closed_->project.volunteer("new")).preview(closed_->project.invite(), {}).status;
    QVERIFY(status.name == "Test project" && status.round == 1 && status.costs.disk_bytes > 0);
    QCOMPARE(closed_->client().leaderboard(PublicKey()).top_volunteers.at(0).tokens, TestProject::round_tokens);

    const ProjectStatus hidden = public_part_of({.bytes_per_token = 3.7,
                                                 .invite_only = true,
                                                 .experts = {{{"secret"}}},
                                                 .contenders = {{ContenderRole::winner, "secret", 2}},
                                                 .diverged = true});
    QVERIFY(hidden.experts.empty() && hidden.contenders.empty() && !hidden.diverged && hidden.bytes_per_token == 1);
  }

  void neither_page_has_the_loss_or_the_sample() {
    const Path file = write_static_page(closed_->project.folder(), closed_->project.scratch() / "site").file;
    for (const std::string& page : {closed_->get("/").body, read_file(file)}) {
      VERIFY_CONTAINS(page, "1 of 2 rounds");
      VERIFY_CONTAINS(page, closed_->member.public_key().hex().substr(0, 8));
      for (const char* const part : {"<blockquote", "<polyline", "Held-out loss"})
        QVERIFY2(page.find(part) == std::string::npos, part);
    }
  }

  void the_metrics_have_the_loss_only_for_the_token() {
    const std::string token =
        run_lullwork({"metrics-token", closed_->project.folder().path(), "--json"}).json().at("token");
    const std::string for_strangers = closed_->get("/metrics").body;
    VERIFY_CONTAINS(for_strangers, "lullwork_planned_rounds 2");
    QVERIFY(for_strangers.find("loss") == std::string::npos);
    VERIFY_CONTAINS(closed_->get("/metrics", "Bearer " + token).body, "\nlullwork_held_out_loss ");
    QCOMPARE(closed_->get("/metrics", "Bearer " + std::string(64, '0')).status, 401);
    QCOMPARE(closed_->get("/v1/manifest", "Bearer " + token).status, 401);
  }

  void members_and_the_owner_read_everything() {
    for (const SigningKey& reader : {closed_->member, SigningKey::load(closed_->project.folder().key_file())}) {
      ProjectClient client = closed_->client_of(reader);
      QCOMPARE(client.status().sample, closed_->project.status().sample);
      const ScratchFolder scratch;
      client.download(closed_->weights, BlobFolder(scratch.path()), {});
      // The manifest names no mirror, since a mirror serves whoever asks.
      QVERIFY(client.manifest().mirrors.empty());
    }
    const Words command = {"status", closed_->project.invite().link(), "--json", "--key",
                           closed_->project.folder().key_file()};
    QVERIFY(run_lullwork(command).json().at("loss").is_number());
    QVERIFY(run_lullwork({command[0], command[1], command[2]}).json().at("loss").is_null());
  }

  void a_nonce_is_good_for_one_request_to_one_path_and_no_cache_keeps_the_blob() {
    const std::string path = "/v1/blobs/" + closed_->weights.hash.hex();
    const std::string header = closed_->authorization_for(closed_->member, path);
    QCOMPARE(closed_->get("/v1/manifest", header).status, 401);
    const Words request = {
        "-q", "-skI", "--noproxy", "*", "-H", "Authorization: " + header, closed_->project.invite().origin + path};
    const std::string head = Running("curl", request).finish().out;
    VERIFY_CONTAINS(head, "200 OK");
    VERIFY_CONTAINS(head, "Cache-Control: private, no-store");
    QCOMPARE(decode_refusal(403, closed_->get(path, header).body).code_name(), "stale_stamp");
    QCOMPARE(closed_->get(path, "Lullwork a.b").status, 400);
  }

  void a_released_client_is_told_to_update() {
    VERIFY_CONTAINS(decode_refusal(401, closed_->get("/v1/manifest").body).what(), "update Lullwork");
    const LeaseAnswer answer = decode_lease_answer(closed_->lease_as_released_client(closed_->member));
    QVERIFY(answer.refusal == RefusalCode::client_too_old && !answer.unit);
    VERIFY_CONTAINS(answer.reason, "Update Lullwork");
  }

  void a_banned_volunteer_is_a_stranger_but_learns_what_became_of_its_credit() {
    const PublicKey& key = closed_->member.public_key();
    closed_->owner.ban(key.hex());
    require_nothing_for(closed_->member, RefusalCode::banned);
    QCOMPARE(closed_->client_of(closed_->member).credit_report({key, 0}).standing, Standing::banned);
  }

  void an_invited_newcomer_finishes_the_project_which_then_stays_closed() {
    const Invite invite = closed_->owner.create_invite({}, closed_->project.invite().origin).invite;
    QVERIFY(donate(closed_->project.volunteer("invited"), invite, {}));
    QCOMPARE(closed_->project.status().round, 2);
    require_nothing_for(SigningKey::generate(), RefusalCode::invite_needed);
  }

  void opened_again_it_serves_released_clients_and_a_first_invite_says_so() {
    closed_->owner.set_invite_only(false);
    closed_->owner.extend(TestProject::round_tokens);
    QCOMPARE(closed_->get("/v1/manifest").status, 200);
    QCOMPARE(closed_->client().manifest().mirrors.size(), 1U);
    QVERIFY(decode_lease_answer(closed_->lease_as_released_client(SigningKey::generate())).unit);
    const std::string folder = closed_->project.folder().path();
    for (const Words& command : {Words{"invite", folder}, Words{"invite", folder, "--trusted"}})
      VERIFY_CONTAINS(run_lullwork(command).err, "still open to anybody");
  }

  void a_working_volunteer_continues_when_the_project_closes() {
    TestProject project(3);
    project.serve();
    VolunteerOptions options = project.volunteer();
    options.log = [&](const std::string& line) {
      if (line.starts_with("Training unit")) Administration(project.folder().path()).set_invite_only(true);
    };
    QVERIFY(donate(options, project.invite(), {}));
    QCOMPARE(History(Home(options.home).history_file()).count(), 3);
  }
};

QTEST_GUILESS_MAIN(TestInviteOnly)
#include "test_invite_only.moc"
