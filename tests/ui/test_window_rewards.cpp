// Tests what a volunteer gets, in the real window with real servers: the record, the model, the chat and the summary.
#include <QApplication>
#include <QClipboard>
#include <QPlainTextEdit>

#include "core/owner/models/export_project.h"
#include "core/protocol/kept_model.h"
#include "core/volunteer/home.h"
#include "tests/ui/host_steps.h"
#include "ui/model/model_saves.h"

using namespace lullwork;

namespace {

constexpr const char* secret = "My secret";

class WatchedTransport : public Transport {
 public:
  WatchedTransport(std::unique_ptr<Transport> real, std::atomic<bool>& leaked)
      : real_(std::move(real)), leaked_(leaked) {}

  TransportResponse send(const TransportRequest& request, const std::stop_token& stop) override {
    if ((request.url + request.json).find(secret) != std::string::npos) leaked_ = true;
    return real_->send(request, stop);
  }

 private:
  std::unique_ptr<Transport> real_;
  std::atomic<bool>& leaked_;
};

void verify_chat_equals_the_owners_model(Driver& user, const TestProject& project) {
  user.click("chat_with");
  user.click("chat_options");
  user.enter("temperature", "0");
  user.enter("max_tokens", "20");
  user.click("chat_compare");
  user.enter("chat_input", "The");
  const auto generated = [&](const char* round) {
    return "The" + run_lullwork({"generate", project.folder().path(), "--prompt", "The", "--temperature", "0",
                                 "--max-tokens", "20", "--round", round, "--json"})
                       .json()["text"]
                       .get<std::string>();
  };
  user.wait_for_text("chat_answer", readable_sample(generated("best")));
  user.wait_for_text("chat_first_answer", readable_sample(generated("0")));
  inspect(user, "chat-options");
}

}  // namespace

class TestWindowRewards : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() { require_display(); }

  void the_record_and_the_model_outlast_the_server_a_restart_and_leaving() {
    TestProject project(12, {{"name", "Poems"}, {"model.width", "32"}});
    project.serve();
    const auto verify_record = [&](Driver& user) {
      user.wait_for_text("own_share", "100%");
      user.wait_for_text("final_rank", "#1");
      user.wait_for_text("model_note", "is on this PC");
      VERIFY_CONTAINS(user.text("thanks").toStdString(), "Thank you");
      QCOMPARE(user.text("own_tokens"), Wording::rounded(12 * TestProject::round_tokens));
      const ProjectStatus status = project.status();
      QVERIFY(!status.first_sample.empty() && status.first_sample != status.sample);
      QCOMPARE(user.find<QPlainTextEdit>("first_sample").toPlainText(), readable_sample(status.first_sample));
      QCOMPARE(user.find<QPlainTextEdit>("last_sample").toPlainText(), readable_sample(status.sample));
    };
    {
      // The window is hidden while the project ends, as it usually is.
      Driver user(project.volunteer());
      user.window().hide();
      user.app().model().join(project.invite(), true);
      wait_until(
          [&] { return !user.view().finished_projects.empty() && user.view().finished_projects[0]->model_is_settled; },
          "the end");
      project.stop_serving();
    }
    {
      FakePc in_use;
      in_use.change([](PcState& state) { state.idle_seconds = 0; });
      Driver user({.home = project.volunteer().home, .edges = in_use.edges()});
      user.wait_for_text("headline", "Project finished");
      user.wait_for_text("away_text", "trained Poems on 11,520 tokens");
      verify_record(user);
      inspect(user, "overview-finished");
      QCOMPARE(accessibility_fault(user), "");
      user.click("nav_projects");
      user.click("leave");
      user.click("question/yes");
      wait_until([&] { return user.view().projects.empty(); }, "the leaving");
    }
    Driver user(project.volunteer());
    user.click("nav_projects");
    verify_record(user);
    user.click("save_model");
    user.choose_file(project.scratch() / "Poems.gguf");
    user.wait_for_text("saved_model", "Poems.Modelfile");
    inspect(user, "projects-finished");
    export_project(project.folder().path(), project.scratch() / "owners.gguf", ExportFormat::gguf, {}, {}, {},
                   WeightType::q8_0);
    // The weights are at the end of the file, after the metadata.
    const std::string saved = read_file(project.scratch() / "Poems.gguf");
    QVERIFY(saved.starts_with("GGUF") &&
            read_file(project.scratch() / "owners.gguf").ends_with(saved.substr(saved.size() - 20'000)));
    user.click("share_picture");
    user.choose_file(project.scratch() / "picture.png");
    user.wait_for_text("toast", "picture.png");
    QCOMPARE(QImage(as_qt(project.scratch() / "picture.png")).size(), QApplication::clipboard()->image().size());

    verify_chat_equals_the_owners_model(user, project);
    user.click("delete_model");
    user.click("question/yes");
    user.wait_for_text("chat_introduction", "No model to talk to");
    inspect(user, "chat-no-model");
  }

  void a_chat_streams_pauses_the_donation_and_tells_the_server_nothing() {
    TestProject project(100'000, {{"name", "Poems"}, {"model.width", "32"}});
    project.serve();
    std::atomic<bool> leaked = false;
    VolunteerOptions options = project.volunteer();
    options.edges.adapt_transports = [&](const TransportFactory& real) {
      return [&leaked, real](const std::string& pin) { return std::make_unique<WatchedTransport>(real(pin), leaked); };
    };
    Driver user(options);
    user.join(project);
    wait_until([&] { return project.status().round > 2; }, "some rounds");
    user.click(card_of(project) + "/chat_with");
    inspect(user, "chat-empty");
    user.click("chat_options");
    user.enter("max_tokens", "4000");
    user.click("chat_options");
    user.enter("chat_input", secret);
    user.wait_for_text("chat_answer", secret);
    const qsizetype early = user.text("chat_answer").size();
    QCOMPARE(user.find<QPushButton>("chat_send").text(), "Stop");
    wait_until([&] { return user.text("chat_answer").size() > early; }, "the answer to grow");
    wait_until([&] { return user.view().pause_reason == PauseReason::chatting; }, "the donation to pause");
    QCOMPARE(accessibility_fault(user), "");

    user.click("nav_overview");
    const int64_t round = project.status().round;
    wait_until([&] { return project.status().round > round + 2; }, "the donation to go on");
    user.click("nav_chat");
    user.wait_for_text("chat_message", secret);
    // The answer was finished although nobody watched. Nearly every token of this model is one letter.
    QCOMPARE_GT(user.text("chat_answer").size(), 3800);
    user.wait_for_text("chat_outdated", "trained it further");
    const int64_t kept_round = user.view().kept_models.at(0).round;
    user.click("chat_outdated_action");
    wait_until([&] { return user.view().kept_models.at(0).round > kept_round; }, "the latest model");
    QVERIFY(!leaked);
    for (const auto& file : std::filesystem::recursive_directory_iterator(options.home)) {
      if (file.is_regular_file() && file.path().parent_path() == options.home)
        QVERIFY(read_file(file).find(secret) == std::string::npos);
    }
  }

  void a_save_outlasts_its_card_replaces_a_file_and_owns_up_to_an_old_copy() {
    TestProject project(100'000, {{"name", "Poems"}, {"model.width", "32"}});
    project.serve();
    Driver user(project.volunteer());
    user.app().model().join(project.invite(), false, "Poems");
    user.click("nav_projects");
    user.click("details");
    const Path file = project.scratch() / "my poems.gguf";
    write_file(file, "An earlier file.");
    ModelSaves& saves = user.app().model().saves();
    saves.start(project.invite().project_key, file);
    user.wait_for_text("saved_model", "--file \"my poems.Modelfile\"");
    QVERIFY(read_file(file).starts_with("GGUF"));
    QCOMPARE(user.visible("saving_problem"), nullptr);

    project.stop_serving();
    saves.start(project.invite().project_key, file);
    user.wait_for_text("saving_problem", "older copy, of round 0. The project does not answer.");
    inspect(user, "projects-old-copy");
    saves.start(project.invite().project_key, project.scratch() / "left.gguf");
    user.app().model().leave(project.invite().project_key);
    user.wait_for_text("toast", "left.gguf");
    QVERIFY(read_file(project.scratch() / "left.gguf") == read_file(file));
  }

  void a_chat_mends_a_damaged_copy() {
    TestProject project(2, {{"name", "Poems"}});
    project.serve();
    const Home home(project.volunteer().home);
    run_lullwork({"export", project.invite().link(), project.scratch() / "model", "--home", home.folder(), "--json"})
        .json();
    const KeptModel kept(home.model_of(project.invite().project_key));
    write_into_file(kept.verified_file(kept.offer().weights.at(0)), 5000, "damage");
    Driver user(project.volunteer());
    user.app().model().join(project.invite(), false, "Poems");
    wait_until([&] { return !user.view().projects.empty(); }, "the joining");
    user.click("nav_chat");
    user.enter("chat_input", "Hello");
    user.wait_for_text("chat_problem", "Send the message again");
    user.click("chat_send");
    user.wait_for_text("chat_answer", "Hello");
  }

  void a_message_comes_back_if_its_model_cannot_be_had() {
    TestProject project(2, {{"name", "Poems"}});
    project.serve();
    project.stop_serving();
    Driver user(project.volunteer());
    user.app().model().join(project.invite(), false, "Poems");
    user.click("nav_chat");
    user.enter("chat_input", "Hello");
    user.wait_for_text("chat_problem", "no copy of the model");
    QCOMPARE(user.find<QLineEdit>("chat_input").text(), "Hello");
    inspect(user, "chat-offline");
  }

  void the_summary_tells_of_the_tokens_and_the_rank_once_the_user_is_back() {
    TestProject project(
        100'000, {{"name", "Poems"}, {"news", "Half way there!"}, {"community_url", "https://chat.example/poems"}});
    project.serve();
    const auto train_until = [&](const char* home, int64_t tokens) {
      Volunteer volunteer(project.volunteer(home));
      volunteer.join(project.invite());
      wait_until([&] { return volunteer.view().projects.at(0).earned_tokens >= tokens; }, "credit");
    };
    train_until("home", 1);
    train_until("rival", project.status().credited_tokens + 3000);
    const int64_t both = project.status().credited_tokens;
    FakePc pc(1);
    pc.change([](PcState& state) { state.idle_seconds = 0; });
    Driver user({.home = project.scratch() / "home", .edges = pc.edges()});
    user.click("nav_statistics");
    user.wait_for_text("own_rank", "2 of 2");
    user.click("nav_overview");
    user.wait_for_text("sentence", "Training starts in ");
    user.wait_for_text("project_news", "Half way there!");
    QCOMPARE(user.visible("away_text"), nullptr);

    pc.change([](PcState& state) { state.idle_seconds = 1000; });
    wait_until([&] { return user.view().projects.at(0).earned_tokens > both; }, "more credit than the rival has");
    pc.change([](PcState& state) { state.idle_seconds = 0; });
    user.wait_for_text("away_text", "You climbed from rank 2 to 1.");
    user.wait_for_text("learning_facts", "Ends in about");
    inspect(user, "overview-away");
    user.click("dismiss_away");
    QCOMPARE(user.visible("away_text"), nullptr);
    user.click("nav_projects");
    user.click("details");
    inspect(user, "projects");
    user.click("community");
    inspect(user, "dialog-open-link");
    user.click("question/no");
    user.click("nav_statistics");
    user.wait_for_text("streak", "1");
    inspect(user, "statistics");
    user.click("nav_history");
    inspect(user, "history");
  }
};

WINDOW_TEST_MAIN(TestWindowRewards)
#include "test_window_rewards.moc"
