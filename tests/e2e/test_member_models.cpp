// Tests how a member gets a project's model, exports it and chats with it from the command line.
#include "core/models/export/chat_frame.h"
#include "core/owner/admin/administration.h"
#include "core/owner/models/kept_models.h"
#include "core/volunteer/home.h"
#include "core/volunteer/models/chat_pause.h"
#include "tests/core/tokenizer/small_tokenizer.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

// Its texts would end a careless quotation, and then be read as code.
constexpr const char* odd_template =
    "{% for m in messages %}{{ \"'\\\\ }} {% x %}\\n\" }}{{ m.role }}:{{ m.content }}|{% endfor %}{% if "
    "add_generation_prompt %}A:{% endif %}";

Json chat(const TestProject& project, const std::string& model, const std::string& lines, Words options) {
  options.insert(options.begin(), {"chat", model, "--home", project.scratch() / "home", "--device", "cpu", "--json"});
  Running program(options);
  program.process().write(QByteArray::fromStdString(lines));
  program.process().closeWriteChannel();
  return program.finish().json()["turns"];
}

// It fails every request for the model while `is_failing` is set.
class FlakyTransport : public Transport {
 public:
  FlakyTransport(std::unique_ptr<Transport> real, std::atomic<int>& failures, const std::atomic<bool>& is_failing)
      : real_(std::move(real)), failures_(failures), is_failing_(is_failing) {}

  TransportResponse send(const TransportRequest& request, const std::stop_token& stop) override {
    if (!is_failing_ || !request.url.ends_with("/v1/model")) return real_->send(request, stop);
    ++failures_;
    throw NetworkError("The connection broke.");
  }

 private:
  std::unique_ptr<Transport> real_;
  std::atomic<int>& failures_;
  const std::atomic<bool>& is_failing_;
};

}  // namespace

class TestMemberModels : public QObject {
  Q_OBJECT

 private slots:
  void a_member_exports_the_owners_model_even_after_the_server_has_gone_data() {
    QTest::addColumn<QString>("method");
    for (const char* method : {"average", "pipeline", "experts", "lora"}) QTest::newRow(method) << method;
  }

  void a_member_exports_the_owners_model_even_after_the_server_has_gone() {
    QFETCH(const QString, method);
    Overrides settings = {{"method", method.toStdString()}, {"model.layers", "2"}};
    if (method == "experts") settings.emplace_back("experts.count", "2");
    const TestProject base(1);
    const auto project =
        method == "lora"
            ? std::make_unique<TestProject>(
                  base, Overrides{{"method", "lora"}, {"tokens", "2000"}, {"volunteers", "1"}, {"trust.checks", "off"}})
            : std::make_unique<TestProject>(2, settings);
    project->serve();
    QVERIFY(donate(project->volunteer(), project->invite(), {}));
    const auto weights_from = [&](const std::string& source, const char* name) {
      Words words = {"export", source, project->scratch() / name, "--home", project->scratch() / "home", "--json"};
      if (method == "experts") words.insert(words.end(), {"--expert", "2"});
      run_lullwork(words).json();
      return read_file(project->scratch() / name / "model.safetensors");
    };
    const std::string owners = weights_from(project->folder().path(), "owner");
    QVERIFY(weights_from(project->invite().link(), "online") == owners);
    const Words greedy = {"--temperature", "0", "--max-tokens", "12", "--compare"};
    const Json turns = chat(*project, project->invite().link(), "The\n", greedy);
    project->stop_serving();
    QVERIFY(weights_from(project->invite().link(), "offline") == owners);
    QVERIFY(chat(*project, project->invite().link(), "The\n", greedy) == turns);
    QVERIFY(chat(*project, project->folder().path(), "The\n", greedy) == turns);
    VERIFY_CONTAINS(run_lullwork({"export", project->invite().link(), project->scratch() / "x", "--home",
                                  project->scratch() / "empty"})
                        .err,
                    "no earlier copy");
  }

  void a_stranger_gets_no_model_of_an_invite_only_project() {
    TestProject project(1, {{"news", "For members."}, {"community_url", "https://chat.example/secret"}});
    project.serve();
    const Invite invite = Administration(project.folder().path()).create_invite({.uses = 1}).invite;
    QVERIFY(donate(project.volunteer(), invite, {}));
    const auto export_from = [&](const char* home) {
      return run_lullwork({"export", project.invite().link(), project.scratch() / home / "model.gguf", "--home",
                           project.scratch() / home});
    };
    QCOMPARE(export_from("home").status, 0);
    Home(project.scratch() / "stranger").identity();
    for (const char* home : {"stranger", "fresh"}) VERIFY_CONTAINS(export_from(home).err, "Join it first");
    QVERIFY(!std::filesystem::exists(Home(project.scratch() / "stranger").models_folder()));
    VERIFY_FAILS(Volunteer(project.volunteer("late")).preview(invite), "used up");
    QCOMPARE(Volunteer(project.volunteer()).preview(invite).status.about.news, "For members.");
    const About public_part = Volunteer(project.volunteer("late")).preview(project.invite()).status.about;
    QCOMPARE(public_part.news + public_part.community_url, "");
  }

  void a_chat_has_a_history_a_system_prompt_top_p_and_the_first_model() {
    TestProject project(10);
    project.serve();
    QVERIFY(donate(project.volunteer(), project.invite(), {}));
    const std::string folder = project.folder().path();
    const auto greedy = [&](const std::string& prompt, const char* round = "best") {
      return run_lullwork({"generate", folder, "--prompt", prompt, "--temperature", "0", "--max-tokens", "2", "--round",
                           round, "--json"})
          .json()["text"]
          .get<std::string>();
    };
    // The nucleus of 0 holds only the likeliest token, however high the temperature is.
    const Json turns = chat(project, folder,
                            "\xEF\xBB\xBF"
                            "a\r\nb\n/new\nb\n/bye\nc\n",
                            {"--system", "S", "--top-p", "0", "--temperature", "50", "--max-tokens", "2", "--compare"});
    QCOMPARE(turns.size(), 3);
    QCOMPARE(turns[0]["answer"].get<std::string>(), greedy("S\na"));
    // An untrained model may end on half a character, which a chat leaves out.
    const std::string first_answer = turns[0]["first_answer"];
    QVERIFY(!first_answer.empty() && printable(greedy("S\na", "0")).starts_with(first_answer));
    QCOMPARE(turns[1]["answer"].get<std::string>(), greedy("S\na" + greedy("S\na") + "\nb"));
    QCOMPARE(turns[2]["answer"].get<std::string>(), greedy("S\nb"));
    const auto letters = [&](const char* top_p) {
      const std::string text =
          chat(project, folder, "a\n", {"--top-p", top_p, "--temperature", "2", "--seed", "1"})[0]["answer"];
      return std::set(text.begin(), text.end()).size();
    };
    QCOMPARE_LT(2 * letters("0.3"), letters("1"));
  }

  void a_chat_in_another_process_pauses_the_volunteer() {
    TestProject project(100'000);
    project.serve();
    Volunteer volunteer(project.volunteer());
    volunteer.join(project.invite());
    QTRY_VERIFY_WITH_TIMEOUT(project.status().round > 1, 30'000);
    Running chatting(Words{"chat", project.invite().link(), "--home", project.scratch() / "home", "--device", "cpu"});
    QTRY_COMPARE_WITH_TIMEOUT(volunteer.view().pause_reason, PauseReason::chatting, 30'000);
    chatting.process().closeWriteChannel();
    QCOMPARE(chatting.finish().status, 0);
    QTRY_COMPARE(volunteer.view().pause_reason, PauseReason::none);
  }

  void a_second_chat_takes_over_the_pause() {
    const ScratchFolder folder;
    const Home home(folder.path());
    std::optional<ChatPause> first(home);
    ChatPause second(home);
    first.reset();
    second.renew();
    QVERIFY(FolderLock::is_held(home.chat_folder()));
  }

  void a_chat_outlasts_an_update_of_the_copy_which_has_the_latest_licence() {
    TestProject project(2, {{"licence", "MIT"}});
    project.serve();
    const Home home(project.scratch() / "home");
    Running chatting(
        Words{"chat", project.invite().link(), "--home", home.folder(), "--device", "cpu", "--max-tokens", "2"});
    chatting.process().write("Hello\n");
    QTRY_VERIFY_WITH_TIMEOUT(chatting.process().bytesAvailable() > 0, 30'000);
    QVERIFY(donate(project.volunteer("other"), project.invite(), {}));
    run_lullwork({"set", project.folder().path(), "licence=CC0-1.0", "--json"}).json();
    run_lullwork({"export", project.invite().link(), project.scratch() / "model", "--home", home.folder(), "--json"})
        .json();
    QCOMPARE(KeptModel(home.model_of(project.invite().project_key)).offer().about.licence, "CC0-1.0");
    chatting.process().write("Again\n");
    chatting.process().closeWriteChannel();
    QCOMPARE(chatting.finish().status, 0);
  }

  void the_cache_stays_until_the_finished_model_has_been_copied() {
    TestProject project(2);
    project.serve();
    std::atomic<int> failures = 0;
    std::atomic<bool> is_failing = true;
    VolunteerOptions options = project.volunteer();
    options.has_window = true;
    options.edges.adapt_transports = [&](const TransportFactory& real) {
      return [&, real](const std::string& pin) {
        return std::make_unique<FlakyTransport>(real(pin), failures, is_failing);
      };
    };
    std::optional<Volunteer> volunteer(options);
    volunteer->join(project.invite());
    QTRY_VERIFY_WITH_TIMEOUT(failures > 0, 30'000);
    QTest::qWait(1500);
    QCOMPARE_GT(volunteer->view().projects.at(0).disk_bytes, 0);
    is_failing = false;
    volunteer.reset();
    volunteer.emplace(options);
    QTRY_COMPARE_WITH_TIMEOUT(volunteer->view().kept_models.size(), 1, 30'000);
    QTRY_COMPARE(volunteer->view().projects.at(0).disk_bytes, 0);
  }

  void a_member_frames_messages_as_the_template_does_without_running_it() {
    const Conversation messages = {
        {"system", "Be brief."}, {"user", "It's {{ 1 }}?"}, {"assistant", "Yes."}, {"user", "Why?"}};
    const ScratchFolder scratch;
    const Path odd = scratch.path() / "odd.jinja";
    write_file(odd, odd_template);
    for (const std::string& name : {std::string("chatml"), std::string("plain"), odd.string()}) {
      const Tokenizer owners = SmallTokenizer().load(name);
      const Path folder = scratch.path() / "kept";
      owners.save(scratch.path());
      Json config = Json::parse(read_file(scratch.path() / "tokenizer_config.json"));
      config["chat_template"] = "{{ raise_exception('The project ran code.') }}";
      const BlobRef tokenizer = KeptModel::blobs_in(folder).add(read_file(scratch.path() / "tokenizer.json"));
      KeptModel::commit(folder, {.shape = {320, 64, 1, 16, 2, 32},
                                 .weights = {tokenizer},
                                 .tokenizer = tokenizer,
                                 .tokenizer_config = to_text(config),
                                 .frame = nearest_chat_frame(owners)});
      const Tokenizer members = tokenizer_of(KeptModel(folder));
      QCOMPARE(members.prompt(messages), owners.prompt(messages));
      QCOMPARE(members.prompt(Conversation{messages[1]}), owners.prompt(Conversation{messages[1]}));
      QCOMPARE(members.stop_tokens(), owners.stop_tokens());
    }
  }

  void a_damaged_copy_is_named_and_then_mended() {
    TestProject project(1);
    project.serve();
    const Home home(project.scratch() / "home");
    const auto export_to = [&](const char* name) {
      return run_lullwork({"export", project.invite().link(), project.scratch() / name, "--home", home.folder()});
    };
    QCOMPARE(export_to("first").status, 0);
    const KeptModel kept(home.model_of(project.invite().project_key));
    write_into_file(kept.verified_file(kept.offer().weights.at(0)), 5000, "damage");
    project.stop_serving();
    VERIFY_CONTAINS(export_to("second").err, "is damaged");
    project.serve();
    QCOMPARE(export_to("second").status, 0);
    ModelOffer bloated = kept.offer();
    bloated.weights.at(0).bytes = 1'000'000'000;
    VERIFY_FAILS(offer_from_json(offer_to_json(bloated)), "larger than its shape allows");
  }
};

QTEST_GUILESS_MAIN(TestMemberModels)
#include "test_member_models.moc"
