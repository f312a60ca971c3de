// These tests fine-tune a pretrained model on conversations through the command line, by each method that can.
#include <nlohmann/json.hpp>

#include "core/architecture/model_weights.h"
#include "core/models/export/model_export.h"
#include "tests/core/tokenizer/small_tokenizer.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

constexpr ModelShape small_qwen{.vocabulary = 320,
                                .context = 128,
                                .layers = 2,
                                .width = 64,
                                .heads = 4,
                                .feed_forward = 96,
                                .family = qwen3_family,
                                .stated_key_value_heads = 2,
                                .tied_head = true};

struct Owner {
  explicit Owner(const ModelShape& shape = small_qwen) {
    make_folder(model);
    write_hugging_face(model,
                       {.shape = shape, .tokenizer = Tokenizer::of_bytes(), .trained = random_weights(shape, 0.1, 1)});
    std::string lines;
    for (int record = 0; record < 300; ++record) {
      lines += to_text({{"prompt", formatted("Tale {}?", record)}, {"completion", made_up_text(30, record)}}) + "\n";
    }
    write_file(data, lines);
  }

  Finished init(Words more = {}) const {
    more.insert(more.begin(), {"init", project, "--data", data, "--model", model, "--volunteers", "2", "--json"});
    return run_lullwork(more);
  }
  double loss(const Path& subject, Words more = {}) const {
    more.insert(more.begin(), {"eval", subject, "--data", data, "--device", "cpu", "--threads", "1", "--json"});
    return run_lullwork(more).json()["loss"];
  }

  Json ask(Words test) const {
    test.insert(test.begin(), {"eval", project, "--device", "cpu", "--threads", "1", "--json"});
    return run_lullwork(test).json()["results"].at(0);
  }

  ScratchFolder scratch;
  Path model = scratch.path() / "Zoë's model";
  Path data = scratch.path() / "chats.jsonl";
  Path project = scratch.path() / "project";
};

}  // namespace

class TestFineTuning : public QObject {
  Q_OBJECT

 private slots:
  void each_default_recipe_improves_the_model_data() {
    QTest::addColumn<QString>("method");
    for (const char* method : {"lora", "qlora", "average"}) QTest::newRow(method) << method;
  }

  void each_default_recipe_improves_the_model() {
    QFETCH(const QString, method);
    const Owner owner;
    const Json made = owner.init({"--method", method.toStdString(), "--tokens", "20000"}).json();
    QCOMPARE(made["trained_parameters"] == made["parameters"], method == "average");
    const Json status = run_lullwork({"rehearse", owner.project, "--device", "cpu", "--json"}).json();
    VERIFY_CONTAINS(status["sample"], "What can you help me with?");

    const double before = owner.loss(owner.model);
    const double after = owner.loss(owner.project);
    QCOMPARE_LT(after, 0.8 * before);
    QCOMPARE_LT(std::abs(owner.loss(owner.project, {"--round", "0"}) - before), method == "qlora" ? 0.1 : 1e-5);

    // The second round's snapshot is long gone, so it is rebuilt.
    const Path early = owner.scratch.path() / "early";
    const Path best = owner.scratch.path() / "best";
    run_lullwork({"export", owner.project, early, "--round", "2", "--json"}).json();
    QCOMPARE(run_lullwork({"export", owner.project, best, "--json"}).json()["round"], status["best"]["round"]);
    QCOMPARE_LT(std::abs(owner.loss(best) - after), 1e-4);
    const double between = owner.loss(early);
    QVERIFY(after < between && between < before);
    VERIFY_CONTAINS(run_lullwork({"export", owner.project, early / "x", "--round", "99"}).err, "has no round 99");
  }

  void answers_stop_on_a_base_that_was_never_trained_on_the_end_of_a_turn() {
    const Owner owner;
    TensorSet weights = random_weights(small_qwen, 0.1, 1);
    std::vector<float>& rows = weights.at("model.embed_tokens.weight").values;
    const auto width = static_cast<size_t>(small_qwen.width);
    for (size_t i = SmallTokenizer::turn_end * width; i < rows.size(); ++i) rows[i] = rows[i - width];
    write_hugging_face(owner.model,
                       {.shape = small_qwen, .tokenizer = SmallTokenizer().load("chatml"), .trained = weights});
    std::string lines;
    for (int record = 0; record < 300; ++record)
      lines += to_text({{"prompt", formatted("Tale {}?", record)}, {"completion", "Once."}}) + "\n";
    write_file(owner.data, lines);

    VERIFY_CONTAINS(owner.init({"--tokens", "20000", "--set", "model.context=64"}).err, "never trained on <|im_end|>");
    run_lullwork({"rehearse", owner.project, "--volunteers", "1", "--device", "cpu", "--json"}).json();
    const Json answer = run_lullwork({"generate", owner.project, "--chat", "--prompt", "Tale 777?", "--max-tokens",
                                      "20", "--temperature", "0", "--device", "cpu", "--json"})
                            .json();
    QCOMPARE(answer["text"].get<std::string>(), "Once.");
    const Json result = owner.ask({"--prompts", owner.data, "--limit", "20", "--max-tokens", "20"});
    QVERIFY2(result["metric"] == "exact" && result["questions"] == 20, to_text(result).c_str());
    QVERIFY(result["model"]["value"] == 1 && result["base"]["value"] == 0);
  }

  void preferences_are_learnt_and_the_card_reports_the_gain_over_the_base() {
    const Owner owner;
    const Path quiz = owner.scratch.path() / "quiz.jsonl";
    std::string pairs;
    std::string questions;
    for (int i = 0; i < 200; ++i) {
      pairs += to_text({{"prompt", formatted("Tale {}?", i)}, {"chosen", "Gladly"}, {"rejected", "Never"}}) + "\n";
      if (i < 30)
        questions +=
            to_text({{"text", formatted("Tale {}?", 500 + i)}, {"choices", {"Never", "Gladly"}}, {"answer", 1}}) + "\n";
    }
    write_file(quiz, questions);
    VERIFY_CONTAINS(owner.init({"--method", "dpo"}).err, "pair");
    write_file(owner.data, pairs);
    VERIFY_CONTAINS(owner.init().err, "--method dpo trains on pairs");
    owner.init({"--method", "dpo", "--tokens", "10K"}).json();
    const Json status = run_lullwork({"rehearse", owner.project, "--device", "cpu", "--json"}).json();
    QVERIFY(status["loss"] < 0.3 && status["bits_per_byte"].is_null() && status["rejected"] == 0);
    const Json metrics = run_lullwork({"metrics", owner.project, "--json"}).json();
    QCOMPARE(metrics["held_out/reward_margin"].front()["value"], 0);
    QCOMPARE(metrics["held_out/reward_accuracy"].back()["value"], 1);
    QCOMPARE_LT(owner.loss(owner.project, {"--pairs"}), 0.3);

    const Json result = owner.ask({"--choices", quiz, "--chat"});
    QVERIFY2(result["model"]["value"] == 1 && result["gain"]["low"] > 0, to_text(result).c_str());
    const auto card_of = [&](const std::string& round) {
      run_lullwork({"export", owner.project, owner.scratch.path() / round, "--round", round, "--json"}).json();
      return read_file(owner.scratch.path() / round / "README.md");
    };
    VERIFY_CONTAINS(card_of("best"), "| acc | 30 | 100.0% (88.6 to 100.0) |");
    QVERIFY(card_of("1").find("Evaluation") == std::string::npos);
  }

  void the_plan_comes_first_and_foretells_the_traffic() {
    const Owner owner;
    const Json plan = owner.init({"--plan", "--tokens", "20000"}).json();
    QVERIFY(!std::filesystem::exists(owner.project));
    const Json slow = owner.init({"--plan", "--tokens", "20000", "--uplink", "0.1"}).json();
    QCOMPARE_GT(slow["crowd_seconds"].get<double>(), 2 * plan["crowd_seconds"].get<double>());

    const Finished made = owner.init({"--tokens", "20000"});
    VERIFY_CONTAINS(made.err, "by the method lora");
    QCOMPARE_LT(made.err.find("Volunteers can read the training data"), made.err.find("kept"));
    const Json status = run_lullwork({"rehearse", owner.project, "--device", "cpu", "--json"}).json();
    QCOMPARE(status["rounds"], plan["rounds"]);
    const auto share = [&](const char* real, const char* planned) {
      return status[real].get<double>() / plan[planned].get<double>();
    };
    QVERIFY(share("bytes_up", "owner_received_bytes") > 0.7 && share("bytes_up", "owner_received_bytes") < 1.1);
    QVERIFY(share("bytes_down", "owner_sent_bytes") > 0.6 && share("bytes_down", "owner_sent_bytes") < 1.3);
  }

  void choices_that_do_not_fit_are_explained() {
    const Owner owner;
    VERIFY_CONTAINS(owner.init({"--set", "model.context=4096"}).err, "knows 128 positions");
    VERIFY_CONTAINS(owner.init({"--tokenizer", "learn"}).err, "keeps its own tokenizer");
    VERIFY_CONTAINS(owner.init({"--set", "lora.rnak=4"}).err, "Did you mean \"lora.rank\"?");
    VERIFY_CONTAINS(owner.init({"--method", "average", "--set", "lora.rank=4"}).err, "no setting \"lora.rank\"");
    VERIFY_CONTAINS(run_lullwork({"init", owner.project, "--data", owner.data, "--method", "lora"}).err,
                    "adapts a pretrained model");
    ModelShape too_few_rows = small_qwen;
    too_few_rows.vocabulary = 200;
    VERIFY_CONTAINS(Owner(too_few_rows).init().err, "256 tokens, and the model has embeddings for only 200");
  }

  void a_preset_learns_a_tokenizer_that_another_can_reuse() {
    const ScratchFolder scratch;
    const Path text = scratch.path() / "text.txt";
    write_file(text, made_up_text(200'000));
    const auto init = [&](const char* name, const std::string& tokenizer) {
      return run_lullwork({"init", scratch.path() / name, "--data", text, "--tokenizer", tokenizer, "--tokens", "20000",
                           "--json"})
          .json();
    };
    const Json learnt = init("first", "learn");
    QCOMPARE_LT(learnt["training_tokens"].get<int64_t>(), 200'000 / 3);
    QCOMPARE(init("second", scratch.path() / "first")["training_tokens"], learnt["training_tokens"]);
    const Json status =
        run_lullwork({"rehearse", scratch.path() / "second", "--volunteers", "1", "--device", "cpu", "--json"}).json();
    QCOMPARE_GT(status["bytes_per_token"].get<double>(), 3.0);
  }

  void project_toml_may_be_saved_as_people_save_it() {
    const TestProject project(1, {{"name", "Café"}});
    const Path file = project.folder().path() / "project.toml";
    const QString clean = QString::fromStdString(read_file(file));
    const auto after_saving = [&](const QByteArray& bytes) {
      write_file(file, bytes.toStdString());
      std::string name;
      const std::string error = error_of([&] { name = project.folder().settings().name; });
      return name.empty() ? error : name;
    };
    const auto edited = [&](const char* from, const char* to) {
      return after_saving(QString(clean).replace(from, to).toUtf8());
    };
    QCOMPARE(after_saving("\xEF\xBB\xBF" + QString(clean).replace("\n", "\r\n\r\n").toUtf8()), "Café");
    QCOMPARE(after_saving(QStringEncoder(QStringEncoder::Utf16LE, QStringEncoder::Flag::WriteBom)(clean)), "Café");
    QCOMPARE(after_saving(clean.toLatin1()), "Café");
    QCOMPARE(after_saving(QString(clean)
                              .replace("name =", "Name =")
                              .replace("[recipe]", "[RECIPE]")
                              .replace("version", "Version")
                              .toUtf8()),
             "Café");
    VERIFY_CONTAINS(edited("licence =", "license ="), "Did you mean \"licence\"?");
    VERIFY_CONTAINS(edited("seed =", "muon_rate ="), "Did you mean \"recipe.muon_rate\"?");
    VERIFY_CONTAINS(edited("owner =", "NAME = \"x\"\nowner ="), "name is set twice");
    VERIFY_CONTAINS(edited("\"Café\"", "“Café”"), "straight quotes");
    VERIFY_CONTAINS(edited("muon_rate = 0.015", "muon_rate = 0,015"), "with a point");
    VERIFY_CONTAINS(after_saving("My project\n" + clean.toUtf8()), "must begin with #");
    VERIFY_CONTAINS(after_saving(QByteArray("a.").repeated(20'000) + "a = 1"), "Line 1 is longer");
  }
};

QTEST_GUILESS_MAIN(TestFineTuning)
#include "test_fine_tuning.moc"
