// A project changes its key, and a thief keeps the old one.
#include <nlohmann/json.hpp>

#include "core/base/json.h"
#include "core/owner/admin/administration.h"
#include "core/owner/admin/backup.h"
#include "core/volunteer/home.h"
#include "core/volunteer/projects/project_client.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"
#include "tests/support/tampering.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

struct Rotating {
  Rotating() {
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
  // As after a restart of the volunteer.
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
    Rotating owner;
    // The project has accepted the first unit, and its receipt never arrives.
    std::stop_source away;
    VolunteerOptions options = owner.project.volunteer();
    options.edges.adapt_transports = [&](const TransportFactory& real) {
      return tampered(real, [&](const HttpCall&, HttpAnswer& answer) {
        if (answer.body.find("\"receipt\":{") == std::string::npos) return;
        away.request_stop();
        throw NetworkError("The line dropped.");
      });
    };
    QVERIFY(!donate(options, owner.first_link, away.get_token()));
    owner.rotate();
    owner.rotate();
    QVERIFY(donate(owner.project.volunteer(), std::nullopt, {}));
    const History history(Home(options.home).history_file());
    QCOMPARE(history.count({.project = owner.first_link.project_key}), 2);
    QCOMPARE(signer_of(history.entries().back().receipt), owner.project.invite().current_key);

    const auto thief = owner.thief();
    Volunteer volunteer(owner.project.volunteer());
    QCOMPARE(volunteer.view().projects.at(0).joined.invite.link(), owner.project.invite().link());
    volunteer.join(moved_to(*thief, owner.first_link));
    QTRY_VERIFY_WITH_TIMEOUT(volunteer.view().projects.at(0).unreachable.find("does not follow") != std::string::npos,
                             60'000);
  }

  void nothing_private_is_sent_before_the_new_key_is_proven() {
    Rotating owner;
    owner.rotate();
    std::vector<std::string> unproven;
    const auto transports = [&](const std::string& pin) {
      return tampered(curl_transport, [&, pin](const HttpCall& call, HttpAnswer&) {
        if (pin == any_project_pin) unproven.push_back(call.url + call.json);
      })(pin);
    };
    QVERIFY(ProjectClient(owner.first_link, transports).lease(SigningKey::generate(), {"cpu", 1000}).unit.has_value());
    QCOMPARE(joined(unproven, " "), owner.first_link.origin + "/v1/keys");
  }

  void the_old_key_is_refused_and_so_is_a_successor_of_the_thiefs_making() {
    Rotating owner;
    owner.rotate();
    owner.client_at(owner.first_link.origin).manifest();
    const Invite new_link = parse_invite(owner.project.invite().link());
    for (int rotations = 0; rotations < 3; ++rotations) {
      {
        const auto thief = owner.thief();
        VERIFY_FAILS(owner.client_at(thief->invite().origin).manifest(), "does not follow");
        VERIFY_FAILS(ProjectClient(moved_to(*thief, new_link), curl_transport).manifest(), "does not follow");
      }
      rotate_key(owner.stolen / "project.key");
    }
    QCOMPARE(owner.client_at(owner.first_link.origin).manifest().name, "Test project");
  }

  void behind_a_proxy_the_signatures_show_the_new_key_and_refuse_the_old() {
    Rotating owner;
    // As with a proxy's certificate, the connection proves nothing about the key.
    const auto unpinned = [](const std::string&) { return curl_transport(any_project_pin); };
    const auto known = std::make_shared<KnownProject>(owner.first_link);
    ProjectClient client(owner.first_link, unpinned, {}, known);
    client.status();
    owner.rotate();
    QCOMPARE(client.status().name, "Test project");
    const auto thief = owner.thief();
    VERIFY_FAILS(ProjectClient(thief->invite(), unpinned, {}, known).status(), "does not follow");
  }

  void a_link_cannot_lend_a_projects_name_to_another_key() {
    const Rotating owner;
    Invite link = owner.first_link;
    link.current_key = link.project_key;
    link.project_key = SigningKey::generate().public_key();
    VERIFY_FAILS(ProjectClient(link, curl_transport).status(), "belongs to another project");

    const KeyChain sound = rotate_key(owner.stolen / "project.key");
    Json forged = Json::parse(encode_succession(rotate_key(owner.stolen / "project.key")));
    forged["succession"].erase(0);
    VERIFY_FAILS(decode_succession(to_text(forged), sound.name()), "not endorsed by the one before");
  }

  void a_thiefs_high_epoch_ends_with_its_key() {
    const Rotating owner;
    KnownProject known(owner.first_link);
    QVERIFY(known.note_manifest({.epoch = max_json_integer}, {}));
    QVERIFY(!known.note_manifest({.epoch = 1}, known.newest_manifest()));
    known.follow(rotate_key(owner.stolen / "project.key"));
    QVERIFY(known.note_manifest({.epoch = 1}, known.newest_manifest()));
  }

  void the_command_rotates_and_orders_invites_and_backups_go_on() {
    Rotating owner;
    const Path folder = owner.project.folder().path();
    const Path key = owner.project.folder().key_file();
    VERIFY_CONTAINS(run_lullwork({"rotate-key", folder.string()}).err, "Another Lullwork process");
    owner.project.stop_serving();
    const Json rotated = run_lullwork({"rotate-key", folder.string(), "--json"}).json();
    QVERIFY((std::filesystem::status(key).permissions() & std::filesystem::perms::others_read) ==
            std::filesystem::perms::none);
    owner.project.serve();
    QCOMPARE(rotated.at("link").get<std::string>(), owner.project.invite().link());
    QCOMPARE(rotated.at("project").get<std::string>(), owner.first_link.project_key);

    VERIFY_FAILS(Administration(owner.first_link, owner.stolen / "project.key").pause(), "give the new project.key");
    const Invite invite = parse_invite(Administration(owner.first_link, key).create_invite({.uses = 1}).invite.link());
    QCOMPARE(invite.current_key, rotated.at("key").get<std::string>());
    QVERIFY(donate(owner.project.volunteer(), invite, {}));

    back_up_project(folder, owner.project.scratch() / "backup", {}, {});
    restore_project(owner.project.scratch() / "backup", owner.project.scratch() / "restored", {}, {});
    const HostedProject restored(ProjectFolder(owner.project.scratch() / "restored"), {}, log_nowhere);
    QVERIFY(ProjectClient(moved_to(restored, invite), curl_transport).status().finished());
  }
};

QTEST_GUILESS_MAIN(TestKeyRotation)
#include "test_key_rotation.moc"
