// In these tests a project rotates its key, and a thief keeps the old one.
#include <nlohmann/json.hpp>

#include "core/base/json.h"
#include "core/owner/admin/administration.h"
#include "core/owner/admin/backup.h"
#include "core/volunteer/home.h"
#include "core/volunteer/projects/project_client.h"
#include "tests/support/checks.h"
#include "tests/support/network/tampering.h"
#include "tests/support/programs.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

struct RotationFixture {
  RotationFixture() {
    std::filesystem::copy(project.folder().path(), stolen, std::filesystem::copy_options::recursive);
    project.serve();
    first_link = project.invite();
  }

  void rotate() {
    project.stop_serving();
    rotate_key(project.folder().key_file());
    project.serve();
  }
  std::unique_ptr<HostedProject> thief() const {
    return std::make_unique<HostedProject>(ProjectFolder(stolen), HostOptions{.server = {.trainer = {.threads = 1}}},
                                           log_nowhere);
  }
  // Makes a new client that knows only what earlier ones have stored, as after a restart of the volunteer.
  ProjectClient client_at(const std::string& origin) const {
    const Invite link{origin, first_link.project_key};
    return {link, curl_transport, {}, std::make_shared<KnownProject>(link, project.scratch() / "known.json")};
  }

  TestProject project{2};
  Path stolen = project.scratch() / "stolen";
  Invite first_link;
};

Invite moved_to(const HostedProject& host, Invite link) {
  link.origin = host.invite().origin;
  return link;
}

}  // namespace

class TestKeyRotation : public QObject {
  Q_OBJECT

 private slots:
  void a_volunteer_that_was_away_follows_and_keeps_its_unit() {
    RotationFixture fixture;
    // The project has accepted the first unit, and its receipt never arrives.
    std::stop_source away;
    VolunteerOptions options = fixture.project.volunteer();
    options.edges.adapt_transports = [&](const TransportFactory& real) {
      return tampered(real, [&](const TransportRequest&, TransportResponse& response) {
        if (response.body.find("\"receipt\":{") == std::string::npos) return;
        away.request_stop();
        throw NetworkError("The line dropped.");
      });
    };
    QVERIFY(!donate(options, fixture.first_link, away.get_token()));
    fixture.rotate();
    fixture.rotate();
    QVERIFY(donate(fixture.project.volunteer(), std::nullopt, {}));
    const History history(Home(options.home).history_file());
    QCOMPARE(history.count({.project = fixture.first_link.project_key}), 2);
    QCOMPARE(signer_of(history.entries().back().receipt), fixture.project.invite().current_key);

    const auto thief = fixture.thief();
    Volunteer volunteer(fixture.project.volunteer());
    QCOMPARE(volunteer.view().projects.at(0).joined.invite.link(), fixture.project.invite().link());
    volunteer.join(moved_to(*thief, fixture.first_link));
    QTRY_VERIFY_WITH_TIMEOUT(volunteer.view().projects.at(0).unreachable.find("does not follow") != std::string::npos,
                             60'000);
  }

  void nothing_private_is_sent_before_the_new_key_is_proven() {
    RotationFixture fixture;
    fixture.rotate();
    std::vector<std::string> unproven;
    const auto transports = [&](const std::string& pin) {
      return tampered(curl_transport, [&, pin](const TransportRequest& request, TransportResponse&) {
        if (pin == any_project_pin) unproven.push_back(request.url + request.json);
      })(pin);
    };
    QVERIFY(
        ProjectClient(fixture.first_link, transports).lease(SigningKey::generate(), {"cpu", 1000}).unit.has_value());
    QCOMPARE(joined(unproven, " "), fixture.first_link.origin + "/v1/keys");
  }

  void the_old_key_is_refused_and_so_is_a_successor_of_the_thiefs_making() {
    RotationFixture fixture;
    fixture.rotate();
    fixture.client_at(fixture.first_link.origin).manifest();
    const Invite new_link = parse_invite(fixture.project.invite().link());
    for (int rotations = 0; rotations < 3; ++rotations) {
      {
        const auto thief = fixture.thief();
        VERIFY_FAILS(fixture.client_at(thief->invite().origin).manifest(), "does not follow");
        VERIFY_FAILS(ProjectClient(moved_to(*thief, new_link), curl_transport).manifest(), "does not follow");
      }
      rotate_key(fixture.stolen / "project.key");
    }
    QCOMPARE(fixture.client_at(fixture.first_link.origin).manifest().name, "Test project");
  }

  void behind_a_proxy_the_signatures_show_the_new_key_and_refuse_the_old() {
    RotationFixture fixture;
    // As with a proxy's certificate, the connection proves nothing about the key.
    const auto unpinned = [](const std::string&) { return curl_transport(any_project_pin); };
    const auto known = std::make_shared<KnownProject>(fixture.first_link);
    ProjectClient client(fixture.first_link, unpinned, {}, known);
    client.status();
    fixture.rotate();
    QCOMPARE(client.status().name, "Test project");
    const auto thief = fixture.thief();
    VERIFY_FAILS(ProjectClient(thief->invite(), unpinned, {}, known).status(), "does not follow");
  }

  void a_link_cannot_lend_a_projects_name_to_another_key() {
    const RotationFixture fixture;
    Invite link = fixture.first_link;
    link.current_key = link.project_key;
    link.project_key = SigningKey::generate().public_key();
    VERIFY_FAILS(ProjectClient(link, curl_transport).status(), "belongs to another project");

    const KeyChain genuine = rotate_key(fixture.stolen / "project.key");
    Json forged = Json::parse(encode_key_chain(rotate_key(fixture.stolen / "project.key")));
    forged["succession"].erase(0);
    VERIFY_FAILS(decode_key_chain(to_text(forged), genuine.name()), "not endorsed by the one before");
  }

  void a_thiefs_high_epoch_ends_with_its_key() {
    const RotationFixture fixture;
    KnownProject known(fixture.first_link);
    QVERIFY(known.record_manifest({.epoch = max_json_integer}, {}));
    QVERIFY(!known.record_manifest({.epoch = 1}, known.newest_manifest()));
    known.follow(rotate_key(fixture.stolen / "project.key"));
    QVERIFY(known.record_manifest({.epoch = 1}, known.newest_manifest()));
  }

  void admin_commands_invites_and_backups_still_work_after_rotate_key() {
    RotationFixture fixture;
    const Path folder = fixture.project.folder().path();
    const Path key = fixture.project.folder().key_file();
    VERIFY_CONTAINS(run_lullwork({"rotate-key", folder.string()}).err, "Another Lullwork process");
    fixture.project.stop_serving();
    const Json rotated = run_lullwork({"rotate-key", folder.string(), "--json"}).json();
    QVERIFY((std::filesystem::status(key).permissions() & std::filesystem::perms::others_read) ==
            std::filesystem::perms::none);
    fixture.project.serve();
    QCOMPARE(rotated.at("link").get<std::string>(), fixture.project.invite().link());
    QCOMPARE(rotated.at("project").get<PublicKey>(), fixture.first_link.project_key);

    VERIFY_FAILS(Administration(fixture.first_link, fixture.stolen / "project.key").pause(),
                 "give the new project.key");
    const Invite invite =
        parse_invite(Administration(fixture.first_link, key).create_invite({.uses = 1}).invite.link());
    QCOMPARE(invite.current_key, rotated.at("key").get<PublicKey>());
    QVERIFY(donate(fixture.project.volunteer(), invite, {}));

    back_up_project(folder, fixture.project.scratch() / "backup", {}, {});
    restore_project(fixture.project.scratch() / "backup", fixture.project.scratch() / "restored", {}, {});
    const HostedProject restored(ProjectFolder(fixture.project.scratch() / "restored"), {}, log_nowhere);
    QVERIFY(ProjectClient(moved_to(restored, invite), curl_transport).status().finished());
  }
};

QTEST_GUILESS_MAIN(TestKeyRotation)
#include "test_key_rotation.moc"
