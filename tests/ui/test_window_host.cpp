// The Host page in the real window: from a form to an exported model, with a real server and a real volunteer.
#include <QApplication>
#include <QClipboard>
#include <QPlainTextEdit>
#include <QTcpServer>

#include "core/owner/create/create_project.h"
#include "core/owner/host/hosted_project.h"
#include "core/owner/demo/little_tales.h"
#include "tests/support/programs.h"
#include "tests/support/test_project.h"
#include "tests/support/topics.h"
#include "tests/ui/driver.h"
#include "ui/pages/overview/loss_plot.h"

using namespace lullwork;

namespace {

QString as_qt(const Path& path) { return QString::fromStdString(path.string()); }

struct Owner {
  Owner() { write_file(tales, little_tales(60'000, 1)); }
  VolunteerOptions options() { return {.home = home, .edges = hardware.edges()}; }

  // As the command line would have made it.
  Path make_project() const {
    const Path folder = projects / "tales";
    create_project(draft_project({.folder = folder, .data = {tales}, .settings = {{"tokens", "20480"}}}));
    return folder;
  }

  ScratchFolder scratch;
  Path home = scratch.path() / "home";
  Path projects = scratch.path() / "Zoë 测试 @ x";
  Path tales = scratch.path() / "tales.txt";
  FakePc hardware{1};
};

void add_data(Driver& user, const Path& file) {
  user.click("add_files");
  user.choose_file(file);
}

void fill_in(Driver& user, const Owner& owner, const Path& data) {
  user.click("nav_host");
  add_data(user, data);
  user.paste("new_name", "<b>Zoë's</b> tales");
  user.click("more_options");
  user.paste("tokens", "20480");
  user.paste("crowd", "1");
  user.paste("new_port", "0");
  user.paste("parent_folder", as_qt(owner.projects));
}

void open_project(Driver& user, const Path& folder) {
  user.click("nav_host");
  user.click("open_project");
  user.choose_file(folder);
}

// Returns the invite.
std::string host_on_a_free_port(Driver& user, const Path& folder) {
  open_project(user, folder);
  user.paste("port", "0");
  user.click("serve");
  return user.find<QLineEdit>("hosted_link").text().toStdString();
}

Running donate(const Owner& owner, const std::string& link) {
  return Running(Words{"donate", link, "--home", owner.scratch.path() / "volunteer", "--device", "cpu", "--threads",
                       "1", "--always"});
}

void export_to(Driver& user, const Path& target) {
  user.click("export_model");
  user.choose_file(target);
}

}  // namespace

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
    user.wait_for_text("hosted_state", "Paused by itself");
    QVERIFY(!user.text("project_problem").contains("lullwork"));
    QCOMPARE(user.find<QPushButton>("roll_back").text(), "Go back to round 0");
    user.click("roll_back");
    user.wait_for_text("project_problem", "has gone back since");
    QCOMPARE(project.status().round, 0);
    VERIFY_CONTAINS(user.find<QPushButton>("roll_back").text().toStdString(), "Undo the rollback");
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

  void an_owner_goes_from_the_form_to_an_exported_model() {
    Owner owner;
    Driver user(owner.options());
    fill_in(user, owner, owner.tales);
    user.wait_for_text("data_warning", "Volunteers can read the training data");
    QCOMPARE(keyboard_fault(user), "");
    user.click("check");
    user.wait_for_text("kept", "1");
    user.wait_for_text("plan_line", "weights, all trained");
    VERIFY_CONTAINS(user.find<QPlainTextEdit>("data_report").toPlainText().toStdString(), "Dropped nothing.");
    QVERIFY(!std::filesystem::exists(owner.projects));
    QCOMPARE(keyboard_fault(user), "");

    user.click("start_project");
    user.wait_for_text("reach", "Only this PC");
    user.wait_for_text("reach_advice", "choose This network");
    QCOMPARE(user.text("hosted_name"), "<b>Zoë's</b> tales");
    user.click("copy_link");
    const std::string link = QApplication::clipboard()->text().toStdString();
    VERIFY_CONTAINS(link, "1. Install Lullwork");
    QCOMPARE(donate(owner, link).finish().status, 0);
    user.wait_for_text("hosted_state", "Finished");
    QCOMPARE(user.text("hosted_volunteers"), "1");
    const auto& plot = user.find<LossPlot>("loss_plot");
    wait_until([&] { return plot.point_count() > 2; }, "a curve");
    QCOMPARE(keyboard_fault(user), "");

    user.click("host_people");
    user.wait_for_text("person_facts", "20,480 tokens");
    user.click("ban");
    user.click("question/yes");
    user.wait_for_text("person_facts", "Banned");
    user.click("ban");
    wait_until([&] { return !user.text("person_facts").contains("Banned"); }, "the ban to be lifted");
    user.paste("find_volunteer", "nobody of that name");
    user.wait_for_text("volunteers_listed", "0 of 1");

    user.click("host_model");
    const Path model = owner.scratch.path() / "model";
    export_to(user, model);
    user.wait_for_text("exported", as_qt(model));
    const Path project = owner.projects / "b-Zoë-s-b-tales";
    export_project(project, owner.scratch.path() / "expected", ExportFormat::hugging_face);
    QVERIFY(read_file(model / "model.safetensors") == read_file(owner.scratch.path() / "expected/model.safetensors"));
    user.choose("export_format", "A GGUF file, for llama.cpp");
    export_to(user, owner.scratch.path() / "small");
    user.wait_for_text("exported", "small.gguf");
    QVERIFY(read_file(owner.scratch.path() / "small.gguf").starts_with("GGUF"));
    QCOMPARE(keyboard_fault(user), "");

    user.click("extend");
    user.click("question/yes");
    user.wait_for_text("hosted_state", "Open for training");
    QCOMPARE(ProjectFolder(project).status().target_tokens, 2 * 20'480);
  }

  void a_model_in_a_folder_is_fine_tuned_and_its_adapter_exported() {
    Owner owner;
    const Path first = owner.make_project();
    const Path model = owner.scratch.path() / "model";
    const std::stop_source cancelled;
    cancelled.request_stop();
    for (const ExportFormat format : {ExportFormat::hugging_face, ExportFormat::gguf}) {
      QVERIFY_THROWS_EXCEPTION(Stopped, export_project(first, model, format, {}, cancelled.get_token()));
      QVERIFY(!std::filesystem::exists(model));
    }
    export_project(first, model, ExportFormat::hugging_face);

    Driver user(owner.options());
    fill_in(user, owner, owner.tales);
    user.click("source_folder");
    user.click("choose_model_folder");
    user.choose_file(model);
    user.click("check");
    user.wait_for_text("plan_line", "under an adapter");
    user.click("start_project");
    user.click("host_model");
    user.choose("export_format", "The adapter alone, for PEFT");
    export_to(user, owner.scratch.path() / "adapter");
    user.wait_for_text("exported", "round 0");
    QVERIFY(std::filesystem::exists(owner.scratch.path() / "adapter/adapter_config.json"));
  }

  void each_mistake_is_named_beside_its_field_and_nothing_is_made() {
    Owner owner;
    const Path broken = owner.scratch.path() / "broken.parquet";
    write_file(broken, "This is no table.");
    Driver user(owner.options());
    user.click("nav_host");
    user.click("check");
    user.wait_for_text("about_problem", "name");
    QCOMPARE(user.window().focusWidget()->objectName(), "new_name");

    fill_in(user, owner, broken);
    user.click("check");
    user.wait_for_text("data_problem", "broken.parquet");
    user.click("remove_data");
    add_data(user, owner.tales);

    user.paste("new_licence", QString(201, 'x'));
    user.click("check");
    user.wait_for_text("about_problem", "licence must be");
    QCOMPARE(user.text("data_problem"), "");
    user.paste("new_licence", "CC0-1.0");

    user.click("source_folder");
    user.paste("model_folder", as_qt(owner.scratch.path()));
    user.click("check");
    user.wait_for_text("model_problem", "config.json");
    user.click("source_preset");

    user.paste("parent_folder", as_qt(owner.tales / "inside"));
    user.click("more_options");
    user.click("check");
    user.wait_for_text("options_problem", "tales.txt");
    wait_until([&] { return !user.find("options_problem").visibleRegion().isEmpty(); }, "the page to scroll to it");

    open_project(user, owner.scratch.path());
    user.wait_for_text("host_problem", "is not a project");
    QVERIFY(!user.text("host_problem").contains("lullwork init"));
    QCOMPARE(user.find<QLineEdit>("new_licence").text(), "CC0-1.0");
    QVERIFY(!std::filesystem::exists(owner.projects));
  }

  void a_table_with_its_own_columns_is_read_by_the_fields_that_its_refusal_names() {
    Owner owner;
    const Path table = owner.scratch.path() / "phrases.csv";
    write_file(table, "plain,fancy\nCoffee,Caf\xE9\n");
    Driver user(owner.options());
    fill_in(user, owner, table);
    user.click("check");
    user.wait_for_text("data_problem", "under Fields, as in prompt=plain, completion=fancy");
    user.paste("data_fields", "prompt=plain, completion=fancy");
    user.paste("data_encoding", "morse");
    user.click("check");
    user.wait_for_text("data_problem", "cannot read the encoding");
    user.paste("data_encoding", "CP1252");
    user.click("check");
    user.wait_for_text("plan_line", "weights");
    VERIFY_CONTAINS(user.find<QPlainTextEdit>("data_report").toPlainText().toStdString(), "Café");
  }

  void making_can_be_cancelled_and_its_form_outlasts_the_app() {
    Owner owner;
    // Learning a tokenizer from it takes far longer than a click.
    write_file(owner.tales, little_tales(4'000'000, 1));
    {
      Driver user(owner.options());
      fill_in(user, owner, owner.tales);
      user.find<QComboBox>("preset").setCurrentIndex(2);
      user.click("check");
      user.click("cancel_making");
      user.click("check");
      user.click("start_project");
      user.wait_for_text("making_task", "Making <b>Zoë's</b> tales");
      user.click("cancel_making");
      user.wait_for_text("start_note", "Cancelled");
    }
    QVERIFY(!std::filesystem::exists(owner.projects));
    Driver user(owner.options());
    user.click("nav_host");
    user.wait_for_text("unfinished", "goes on where it stopped");
    QCOMPARE(user.find<QLineEdit>("new_name").text(), "<b>Zoë's</b> tales");
    QCOMPARE(user.text("data_name"), "tales.txt");
    QVERIFY(user.find<QComboBox>("preset").currentText().startsWith("small"));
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
      user.click("question/no");
      QVERIFY(user.app().model().running());
      user.click("quit");
      user.click("question/yes");
      QVERIFY(!user.app().model().running());
    }
    {
      Driver user(owner.options());
      // Nobody has opened the page yet.
      user.click("nav_projects");
      wait_until([&] { return user.app().host().view().serving; }, "the server");
      user.paste("invite", QString::fromStdString(link));
      user.wait_for_text("preview_name", "tales");
      user.click("nav_host");
      QCOMPARE(user.find<QLineEdit>("hosted_link").text().toStdString(), link);
      user.wait_for_text("hosted_state", "Paused");
      user.click("pause_project");
      user.click("donate_here");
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
    user.wait_for_text("reach_advice", "port " + port + " (TCP) through this PC's firewall");
    user.wait_for_text("reach", "Only this PC");

    // Behind a tunnel the server stays on loopback, and nobody looks the address up.
    user.click("reach_anybody");
    user.choose("way", "A tunnel that passes TCP");
    user.enter("public_address", "my tales");
    user.wait_for_text("serving_problem", "is not an address");
    QCOMPARE(user.find<QLineEdit>("hosted_link").text().toStdString(), link);
    user.enter("public_address", "tales.home.arpa");
    user.wait_for_text("reach_caveat", "a private one");
    user.wait_for_text("reach", "PCs on this network");
    user.enter("public_address", "tales.example");
    user.wait_for_text("reach", "Anybody");
    user.wait_for_text("reach_caveat", "can read the training data");
    QVERIFY(user.find<QLineEdit>("hosted_link").text().startsWith("https://tales.example:" + port + "/#key="));
    QCOMPARE(keyboard_fault(user), "");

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
    user.wait_for_text("invite_terms", "0 of 2 admitted");
    QCOMPARE(user.text("invite_title"), "<i>Chess</i> club");
    QVERIFY(user.find<QCheckBox>("invite_only").isChecked());
    QVERIFY(user.find<QLineEdit>("new_link").text().toStdString().starts_with(link + "/invite="));
    QCOMPARE(keyboard_fault(user), "");
    user.click("revoke");
    user.click("question/yes");
    user.wait_for_text("invite_terms", "Revoked");
    QCOMPARE(user.visible("new_link"), nullptr);
  }

  void each_choice_listens_no_wider_than_it_must() {
    const auto options = [](Reach reach, Way way, const std::string& address) {
      const HostOptions made = host_options({.reach = reach, .way = way, .address = address});
      return formatted("{} {} {}", made.server.host, made.server.plain_http ? "http" : "tls", made.public_url);
    };
    QCOMPARE(options(Reach::this_pc, Way::proxy, "a.example"), "127.0.0.1 tls ");
    QCOMPARE(options(Reach::this_network, Way::proxy, "a.example"), "0.0.0.0 tls ");
    QCOMPARE(options(Reach::anybody, Way::router, " a.example/"), "0.0.0.0 tls https://a.example:7355");
    QCOMPARE(options(Reach::anybody, Way::router, "[2001:db8::1]"), "0.0.0.0 tls https://[2001:db8::1]:7355");
    QCOMPARE(options(Reach::anybody, Way::tunnel, "a.example:9"), "127.0.0.1 tls https://a.example:9");
    QCOMPARE(options(Reach::anybody, Way::proxy, "a.example"), "127.0.0.1 http https://a.example");
    VERIFY_FAILS(options(Reach::anybody, Way::proxy, " "), "Give the public address");
  }

  void a_volunteer_pays_nothing_and_a_damaged_memory_is_kept() {
    Owner owner;
    const Path memory = owner.home / "hosting.json";
    {
      Driver user(owner.options());
      QVERIFY(!user.app().host().view().ready && !user.app().host().busy(HostModel::Topic::opening));
      user.click("nav_host");
      user.find("check");
    }
    QVERIFY(!std::filesystem::exists(memory));
    write_file(memory, "{\"version\": 1, \"proj");
    {
      Driver user(owner.options());
      user.wait_for_text("remark", "hosting.json.damaged");
      QCOMPARE(read_file(owner.home / "hosting.json.damaged"), "{\"version\": 1, \"proj");
    }
    write_file(memory, "{\"version\": 2}");
    Driver user(owner.options());
    user.wait_for_text("remark", "hosting.json");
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
    user.wait_for_text("hosted_state", "Not being hosted");
    QCOMPARE(user.text("member_facts"), "0%");
    QVERIFY(!user.app().host().view().volunteers.at(0).at_work);
  }

  void experts_are_listed_with_their_words_and_a_search_with_its_verdict() {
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
    QCOMPARE(keyboard_fault(user), "");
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
};

WINDOW_TEST_MAIN(TestWindowHost)
#include "test_window_host.moc"
