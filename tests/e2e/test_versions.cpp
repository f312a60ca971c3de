// These tests cover versions, the oldest client that a project accepts, invite messages and shell completions.
#include <nlohmann/json.hpp>

#include "core/base/process/this_process.h"
#include "core/base/version.h"
#include "core/protocol/invite_message.h"
#include "core/volunteer/projects/project_client.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

Finished donate_to(const TestProject& project, const std::string& link) {
  return run_lullwork({"donate", link, "--home", project.scratch() / "home", "--device", "cpu", "--always"});
}

}  // namespace

class TestVersions : public QObject {
  Q_OBJECT

 private slots:
  void every_program_and_command_names_its_version() {
    for (const char* program : {"lullwork", "lullwork-trainer", "lullwork-desktop"})
      QCOMPARE(Running(sibling_program(program), {"--version"}).finish().out, this_version() + "\n");
    QCOMPARE(run_lullwork({"serve", "--version"}).out, this_version() + "\n");
  }

  void versions_are_ordered_by_their_numbers() {
    QVERIFY(is_older("0.9.9", "0.10") && is_older("1.2.3", "2") && is_older("", "0") && is_older("1.2.x", "0.1"));
    QVERIFY(!is_older("1.2", "1.2.0") && !is_older("1.10.0", "1.9.9") && !is_older("", ""));
    for (const char* wrong : {"", "v1", "1.", ".1", "1..2", "1.2.3.4", "-1", "1.2-beta", " 1", "99999999999"})
      QVERIFY2(!is_version(wrong), wrong);
  }

  void an_older_client_is_told_to_update() {
    TestProject project(1, {{"oldest_client", "999.1"}});
    project.serve();
    const Finished refused = donate_to(project, project.invite().link());
    QCOMPARE(refused.status, 1);
    VERIFY_CONTAINS(refused.err, "needs Lullwork 999.1 or later, and yours is " + this_version() + ". Update");
    VERIFY_FAILS(Volunteer(project.volunteer()).preview(project.invite(), {}), "Update Lullwork");
    QCOMPARE(run_lullwork({"status", project.invite().link(), "--json"}).json().at("oldest_client"), "999.1");

    // The server holds to it too, whatever a client makes of the manifest.
    ProjectClient client(project.invite(), curl_transport);
    const SigningKey who = SigningKey::generate();
    VERIFY_FAILS(client.lease(who, {.device = "a", .tokens_per_second = 1e3, .client = "999.0.9"}), "yours is 999.0.9");
    VERIFY_FAILS(client.lease(who, {"a", 1e3}), "does not name its version");
    QCOMPARE(project.status().bytes_down, 0);
  }

  void a_wrong_version_or_address_is_refused_by_name() {
    VERIFY_FAILS(TestProject(1, {{"oldest_client", "latest"}}), "must be a version");
    for (const char* url :
         {"javascript:alert(1)", "http://a.example", "https://a.example/\"x", "https://a.example/#key="})
      VERIFY_FAILS(TestProject(1, {{"app_url", url}}), "app_url must be");
  }

  void an_invite_says_where_the_app_is_and_works_pasted_whole() {
    TestProject project(1, {{"app_url", "https://apps.example/lullwork"}, {"oldest_client", this_version()}});
    project.serve();
    const std::string message = run_lullwork({"invite", project.folder().path()}).out;
    VERIFY_CONTAINS(message, "Help train Test project.");
    QCOMPARE_LT(message.find("https://apps.example/lullwork\n"), message.find(project.invite().link()));
    QCOMPARE(donate_to(project, message).status, 0);
    QVERIFY(project.status().finished());
    const std::string link = project.invite().link();
    QVERIFY(parse_invite(invite_message({.name = "https://a.example/#key=1"}, link)) == project.invite());
  }

  void a_link_may_name_the_app() {
    const Invite invite{"https://[::1]:7355", PublicKey(std::string(64, 'a')), std::string(32, 'b')};
    const std::string rest = invite.link().substr(std::string("https").size());
    QVERIFY(parse_invite("See https://a.example and lullwork" + rest) == invite);
    VERIFY_FAILS(parse_invite("See https://a.example and http" + rest), "not an invite link");
  }

  void an_identity_from_windows_says_how_to_move_it() {
    const ScratchFolder home;
    write_file(home.path() / "identity.key",
               to_text({{"version", 1}, {"public", std::string(64, 'a')}, {"protected", "01"}}));
    VERIFY_CONTAINS(run_lullwork({"identity", "--home", home.path()}).err, "back the identity up");
  }

  void bash_completes_commands_options_and_choices() {
    const std::string script = run_lullwork({"completions", "bash"}).out;
    const auto completed = [&](const std::string& typed) {
      const std::string ask =
          "COMP_WORDS=(lullwork " + typed +
          "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); "
          "_lullwork lullwork \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"; echo -n \"${COMPREPLY[*]}\"";
      return Running("/bin/bash", {"-c", script + ask}).finish().out;
    };
    QCOMPARE(completed("invi"), "invite invites");
    QCOMPARE(completed("serve poems --pub"), "--public-url");
    QCOMPARE(completed("invites poems --admission ''"), "open invite");
    QCOMPARE(completed("donate --in-"), "");
    QCOMPARE(completed("serve po"), "");
  }
};

QTEST_GUILESS_MAIN(TestVersions)
#include "test_versions.moc"
