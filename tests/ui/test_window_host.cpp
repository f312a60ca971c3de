// Tests the Host page's dashboard in the real window, with a real server and a real volunteer.
#include <QTcpServer>

#include "core/owner/create/create_project.h"
#include "tests/support/test_project.h"
#include "tests/support/text/topics.h"
#include "tests/ui/host_steps.h"
#include "ui/widgets/project_icon.h"

using namespace lullwork;

class TestWindowHost : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() { require_display(); }

  void a_diverged_project_says_why_and_goes_back_at_a_click() {
    Owner owner;
    const TestProject project(30, {{"recipe.adam_rate", "5"}, {"recipe.warmup_steps", "0"}});
    Driver user(owner.options());
    const Running volunteer = donate(owner, host_on_a_free_port(user, project.folder().path()));
    user.wait_for_text("project_problem", "The last good round is 0");
    user.wait_for_text("hosted_state", "Paused automatically");
    QVERIFY(!user.text("project_problem").contains("lullwork"));
    QCOMPARE(user.find<QPushButton>("roll_back").text(), "Go back to round 0");
    user.click("roll_back");
    user.wait_for_text("project_problem", "has gone back since");
    QCOMPARE(project.status().round, 0);
    VERIFY_CONTAINS(user.find<QPushButton>("roll_back").text().toStdString(), "Undo the rollback");
  }

  void an_owner_trains_here_tells_the_volunteers_and_tries_the_model() {
    Owner owner;
    owner.hardware.change([](PcState& state) { state.idle_seconds = 0; });
    Driver user(owner.options());
    QVERIFY(!owner.hardware.kept_awake());
    host_on_a_free_port(user, owner.make_project());
    wait_until([&] { return owner.hardware.kept_awake(); }, "the PC to be kept awake");
    QImage photo(900, 600, QImage::Format_RGB32);
    photo.fill(Qt::darkCyan);
    photo.save(as_qt(owner.scratch.path() / "photo.bmp"));
    user.click("host_about");
    user.click("choose_icon");
    user.choose_file(owner.tales);
    user.wait_for_text("about_problem", "cannot read tales.txt as a picture");
    user.click("choose_icon");
    user.choose_file(owner.scratch.path() / "photo.bmp");
    user.paste("about_news", "Round <b>one</b> begins!");
    user.paste("about_community", "chat.example");
    user.click("save_about");
    user.wait_for_text("about_problem", "The community link must be");
    user.paste("about_community", "https://chat.example/tales");
    user.click("save_about");
    wait_until([&] { return !user.find("save_about").isEnabled(); }, "the changes to be published");
    inspect(user, "host-about");

    user.click("next_step");
    user.wait_for_text("hosted_state", "Finished");
    // The volunteers have yet to fetch the model.
    QTest::qWait(1500);
    QVERIFY(owner.hardware.kept_awake());
    user.click("next_step");
    export_to(user, owner.scratch.path() / "model");
    user.find("open_export_folder");
    user.enter("export_round", "1");
    export_to(user, owner.scratch.path() / "early");
    user.wait_for_text("exported", "round 1 ");
    user.click("try_model");
    user.wait_for_text("chat_introduction", "tales (round 1)");
    user.enter("chat_input", "Once");
    user.wait_for_text("chat_answer", "Once");
    const ProjectStatus seen = user.view().projects.at(0).status.value_or(ProjectStatus());
    QCOMPARE(seen.about.news, "Round <b>one</b> begins!");
    user.click("nav_projects");
    wait_until([&] { return user.find<ProjectIcon>("project_icon").has_picture(); }, "the icon");
  }

  void the_first_invite_says_that_the_project_is_still_open() {
    Owner owner;
    Driver user(owner.options());
    host_on_a_free_port(user, owner.make_project());
    user.click("host_people");
    QCOMPARE(user.text("still_open"), "");
    user.click("make_invite");
    user.wait_for_text("still_open", "still open to anybody");
  }

  void hosting_goes_on_after_a_restart_and_quitting_asks_first() {
    Owner owner;
    const Path project = owner.make_project();
    std::string link;
    {
      Driver user(owner.options());
      link = host_on_a_free_port(user, project);
      user.click("pause_project");
      user.wait_for_text("hosted_state", "Paused");
      user.click("quit");
      inspect(user, "dialog-quit");
      user.click("question/no");
      QVERIFY(user.app().model().running());
      user.click("quit");
      user.click("question/yes");
      QVERIFY(!user.app().model().running());
    }
    {
      Driver user(owner.options());
      // The server starts although nobody has opened the Host page yet.
      user.click("nav_projects");
      wait_until([&] { return user.app().host().view().serving; }, "the server");
      user.paste("invite", QString::fromStdString(link));
      user.wait_for_text("preview_name", "tales");
      user.click("nav_host");
      QCOMPARE(shown_link(user).toStdString(), link);
      user.wait_for_text("hosted_state", "Paused");
      user.click("pause_project");
      user.click("next_step");
      wait_until([&] { return user.app().host().view().status.accepted > 0; }, "a unit from this PC");
      user.click("serve");
      user.click("question/yes");
      wait_until([&] { return user.visible("hosted_link") == nullptr; }, "the server's end");
    }
    Driver user(owner.options());
    user.click("nav_host");
    user.wait_for_text("reach", "Who should reach");
    user.click("host_model");
    user.click("close_project");
    user.click("reopen");
    user.wait_for_text("hosted_name", "tales");
  }

  void it_says_who_can_reach_the_invite_and_keeps_serving_after_a_wrong_choice() {
    Owner owner;
    Driver user(owner.options());
    const std::string link = host_on_a_free_port(user, owner.make_project());
    const QString port = QString::number(user.app().host().view().hosting.port);
    user.click("reach_this_network");
    user.wait_for_text("reach_advice", "TCP port " + port + ". Allow that port in this PC's firewall");
    user.wait_for_text("reach", "Only this PC");

    // Behind a tunnel the server stays on loopback, and nobody looks the address up.
    user.click("reach_anybody");
    user.choose("way", "A TCP tunnel");
    user.enter("public_address", "my tales");
    user.wait_for_text("serving_problem", "is not an address");
    QCOMPARE(shown_link(user).toStdString(), link);
    user.enter("public_address", "tales.home.arpa");
    user.wait_for_text("reach_caveat", "a private address");
    user.wait_for_text("reach", "PCs on this network");
    user.enter("public_address", "tales.example");
    user.wait_for_text("reach", "Anybody");
    user.wait_for_text("reach_caveat", "can read the training data");
    QVERIFY(shown_link(user).startsWith("https://tales.example:" + port + "/#key="));
    QCOMPARE(accessibility_fault(user), "");

    QTcpServer other_program;
    QVERIFY(other_program.listen(QHostAddress::LocalHost));
    user.click("reach_this_pc");
    user.paste("port", QString::number(other_program.serverPort()));
    user.click("apply_reach");
    user.wait_for_text("serving_problem", "Choose another port");
    user.wait_for_text("reach", "Anybody");
    user.paste("port", port);
    user.click("apply_reach");
    user.wait_for_text("reach", "Only this PC");

    user.click("host_people");
    user.paste("invite_label", "<i>Chess</i> club");
    user.paste("invite_uses", "2");
    user.click("make_invite");
    user.wait_for_text("invite_terms", "0 of 2 joined");
    QCOMPARE(user.text("invite_title"), "<i>Chess</i> club");
    QVERIFY(user.find<QCheckBox>("invite_only").isChecked());
    QVERIFY(shown_link(user, "new_link").toStdString().starts_with(link + "/invite="));
    QCOMPARE(accessibility_fault(user), "");
    user.click("revoke");
    user.click("question/yes");
    user.wait_for_text("invite_terms", "Revoked");
    QCOMPARE(user.visible("new_link"), nullptr);
  }

  void a_volunteer_pays_nothing_and_a_damaged_memory_is_kept() {
    Owner owner;
    const Path memory = owner.home / "hosting.json";
    {
      Driver user(owner.options());
      QVERIFY(!user.app().host().view().ready && !user.app().host().busy(HostModel::Operation::opening));
      user.click("nav_host");
      user.find("check");
    }
    QVERIFY(!std::filesystem::exists(memory));
    write_file(memory, "{\"version\": 1, \"proj");
    {
      Driver user(owner.options());
      user.wait_for_text("toast", "hosting.json.damaged");
      QCOMPARE(read_file(owner.home / "hosting.json.damaged"), "{\"version\": 1, \"proj");
    }
    write_file(memory, "{\"version\": 2}");
    Driver user(owner.options());
    user.wait_for_text("toast", "hosting.json");
    host_on_a_free_port(user, owner.make_project());
    QCOMPARE(read_file(memory), "{\"version\": 2}");
  }

  void nobody_is_at_work_on_a_project_that_is_not_hosted() {
    const TestProject project(2, {{"method", "experts"}, {"experts.count", "2"}});
    const ProjectSetup setup = project.folder().setup(log_nowhere);
    Coordinator(setup).lease({SigningKey::generate().public_key(), {"cpu", 100}}, 0);
    QVERIFY(project.folder().status().experts.at(0).at_work);
    Owner owner;
    Driver user(owner.options());
    open_project(user, project.folder().path());
    user.wait_for_text("hosted_state", "Offline");
    QCOMPARE(user.text("member_facts"), "0%");
    QVERIFY(!user.app().host().view().volunteers.at(0).at_work);
  }

  void experts_are_listed_with_their_words_and_a_search_with_its_winner() {
    Owner owner;
    write_file(owner.scratch.path() / "topics.jsonl", topic_records(3, 300, 100));
    const auto make = [&](const char* name, const Path& model, const Overrides& settings) {
      create_project(draft_project({.folder = owner.projects / name,
                                    .data = {owner.scratch.path() / "topics.jsonl"},
                                    .model = model.string(),
                                    .settings = settings}));
      return owner.projects / name;
    };
    const Path experts = make("experts", "nano", {{"method", "experts"}, {"experts.count", "3"}, {"tokens", "15360"}});
    Driver user(owner.options());
    Running volunteer = donate(owner, host_on_a_free_port(user, experts));
    const ExpertStatus first = ProjectFolder(experts).status().experts.at(0);
    user.wait_for_text("member_name", QString::fromStdString(joined(first.words, ", ")));
    user.wait_for_text("member_facts", "100%");
    VERIFY_CONTAINS(user.text("member_facts").toStdString(), "Loss 5.");
    QCOMPARE(volunteer.finish().status, 0);
    QCOMPARE(accessibility_fault(user), "");
    user.click("host_model");
    export_to(user, owner.scratch.path() / "all");
    user.wait_for_text("exported", "all");
    QVERIFY(std::filesystem::exists(owner.scratch.path() / "all/expert-3/config.json"));
    user.click("close_project");
    user.click("question/yes");

    const Path search = make("search", experts, {{"method", "evolve"}, {"evolve.rows", "4"}, {"tokens", "1"}});
    QCOMPARE(donate(owner, host_on_a_free_port(user, search)).finish().status, 0);
    user.wait_for_text("members_title", "The winner is");
    user.wait_for_text("member_name", "The evolved merge");
  }

  void generated_answers_and_rewards_are_shown_and_the_answers_are_exported() {
    Owner owner;
    std::string prompts;
    for (int i = 0; i < 100; ++i) prompts += formatted("Say <b>{}</b>\n", i);
    write_file(owner.scratch.path() / "prompts.txt", prompts);
    const Path model = owner.make_project();
    const auto make = [&](const std::string& method, const std::string& tokens) {
      const Overrides settings = {
          {"method", method}, {method + ".max_tokens", "8"}, {"reward.pattern", "[a-m]"}, {"tokens", tokens}};
      create_project(draft_project({.folder = owner.projects / method,
                                    .data = {owner.scratch.path() / "prompts.txt"},
                                    .model = model.string(),
                                    .settings = settings}));
      return owner.projects / method;
    };
    Driver user(owner.options());
    QCOMPARE(donate(owner, host_on_a_free_port(user, make("generate", "10000"))).finish().status, 0);
    user.wait_for_text("learning_facts", "% correct");
    user.wait_for_text("no_curve", "100 answers");
    user.click("host_model");
    export_to(user, owner.scratch.path() / "answers.jsonl");
    user.wait_for_text("exported", "The answers are saved in");
    VERIFY_CONTAINS(read_file(owner.scratch.path() / "answers.jsonl"), "Say <b>99</b>");
    user.click("close_project");
    user.click("question/yes");

    QCOMPARE(donate(owner, host_on_a_free_port(user, make("grpo", "12000"))).finish().status, 0);
    for (const char* const fact : {"% correct", "Answers score", "8 tokens an answer"})
      user.wait_for_text("learning_facts", fact);
    QCOMPARE(accessibility_fault(user), "");
  }
};

WINDOW_TEST_MAIN(TestWindowHost)
#include "test_window_host.moc"
