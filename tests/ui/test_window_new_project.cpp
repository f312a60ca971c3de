// Tests the Host page's form in the real window, from the data to a created project and its exported model.
#include <QApplication>
#include <QClipboard>
#include <QPlainTextEdit>
#include <nlohmann/json.hpp>

#include "core/architecture/model_weights.h"
#include "core/models/export/model_export.h"
#include "core/owner/demo/little_tales.h"
#include "core/owner/project/project_folder.h"
#include "tests/core/tokenizer/small_tokenizer.h"
#include "tests/ui/host_steps.h"
#include "ui/pages/overview/loss_plot.h"

using namespace lullwork;

namespace {

void verify_exports(Driver& user, const Path& project, const Path& folder) {
  export_to(user, folder / "small");
  user.wait_for_text("exported", "small.gguf");
  inspect(user, "host-exported");
  QVERIFY(read_file(folder / "small.gguf").starts_with("GGUF"));
  QCOMPARE(accessibility_fault(user), "");
  const Path model = folder / "model";
  user.choose("export_format", "A Hugging Face folder");
  export_to(user, model);
  user.wait_for_text("exported", as_qt(model));
  export_project(project, folder / "expected", ExportFormat::hugging_face);
  QVERIFY(read_file(model / "model.safetensors") == read_file(folder / "expected/model.safetensors"));
  QCOMPARE_LT(3 * size_or_zero(folder / "small.gguf"), size_or_zero(model / "model.safetensors"));
}

}  // namespace

class TestWindowNewProject : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() { require_display(); }

  void an_owner_goes_from_the_form_to_an_exported_model() {
    Owner owner;
    Driver user(owner.options());
    fill_in(user, owner, owner.tales);
    user.wait_for_text("data_warning", "Volunteers can read the training data");
    QCOMPARE(accessibility_fault(user), "");
    user.click("check");
    user.wait_for_text("kept", "1");
    inspect(user, "host-review");
    user.click("review_details");
    user.wait_for_text("plan_line", "weights, all trained");
    VERIFY_CONTAINS(user.find<QPlainTextEdit>("data_report").toPlainText().toStdString(), "Dropped nothing.");
    QVERIFY(!std::filesystem::exists(owner.projects));
    QCOMPARE(accessibility_fault(user), "");

    user.click("start_project");
    user.wait_for_text("reach", "Only this PC");
    user.wait_for_text("reach_advice", "choose This network");
    QCOMPARE(user.text("hosted_name"), "<b>Zoë's</b> tales");
    inspect(user, "host-waiting");
    user.click("copy_link");
    const std::string link = QApplication::clipboard()->text().toStdString();
    VERIFY_CONTAINS(link, "1. Install Lullwork");
    QCOMPARE(donate(owner, link).finish().status, 0);
    user.wait_for_text("hosted_state", "Finished");
    QCOMPARE(user.text("hosted_volunteers"), "1");
    const auto& plot = user.find<LossPlot>("loss_plot");
    wait_until([&] { return plot.point_count() > 2; }, "a curve");
    inspect(user, "host-finished");
    user.choose("metric_choice", "Gradient norm");
    user.wait_for_text("metric_latest", " in round ");
    QCOMPARE(user.find<LossPlot>("metric_plot").point_count(), plot.point_count() - 1);

    QCOMPARE(accessibility_fault(user), "");

    user.click("host_people");
    user.wait_for_text("person_facts", "20,480 tokens");
    inspect(user, "host-people");
    user.click("ban");
    user.click("question/yes");
    user.wait_for_text("person_facts", "Banned");
    user.click("ban");
    wait_until([&] { return !user.text("person_facts").contains("Banned"); }, "the ban to be lifted");
    user.paste("find_volunteer", "nobody of that name");
    user.wait_for_text("volunteers_listed", "0 of 1");

    user.click("next_step");
    const Path project = owner.projects / "b-Zoë-s-b-tales";
    verify_exports(user, project, owner.scratch.path());
    user.click("extend");
    user.click("question/yes");
    user.wait_for_text("hosted_state", "Open for training");
    QCOMPARE(ProjectFolder(project).status().target_tokens, 2 * 20'480);
    user.click("finish");
    user.click("question/yes");
    user.wait_for_text("hosted_state", "Finished");
    QCOMPARE(ProjectFolder(project).status().target_tokens, 20'480);
  }

  void a_goal_suggests_a_model_and_a_length_in_time_sets_the_work() {
    Owner owner;
    Driver user(owner.options());
    user.click("nav_host");
    inspect(user, "host-form");
    QCOMPARE(user.visible("method"), nullptr);
    user.click("goal_reason");
    user.click("more_options");
    QVERIFY(user.find<QComboBox>("method").currentText().startsWith("GRPO"));
    inspect(user, "host-advanced");
    user.click("goal_answer");
    QCOMPARE(user.find<QLineEdit>("hub_name").text(), "HuggingFaceTB/SmolLM2-135M-Instruct");
    QVERIFY(user.find<QComboBox>("method").currentText().startsWith("LoRA"));
    user.click("source_folder");
    QCOMPARE(user.find<QComboBox>("suggestion").currentText(), "Another model or method");
    user.click("more_options");

    fill_in(user, owner, owner.tales);
    user.paste("tokens", "0");
    for (const auto& [length, seconds] : {std::pair("About 10 minutes", 600.0), {"About a night", 28'800.0}}) {
      user.choose("length", length);
      user.click("check");
      user.wait_for_text("plan_tips", "by heart");
      QCOMPARE_LT(std::abs((user.app().host().wizard().review().plan.crowd_seconds / seconds) - 1), 0.05);
      user.click("back_to_form");
    }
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
    user.click("review_details");
    user.wait_for_text("plan_line", "under an adapter");
    user.click("start_project");
    user.click("host_model");
    user.choose("export_format", "Only the trained add-on, for PEFT");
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
    user.wait_for_text("data_problem", "Name the file's encoding under Encoding");
    user.paste("data_encoding", "morse");
    user.click("check");
    user.wait_for_text("data_problem", "cannot read the encoding");
    user.paste("data_encoding", "CP1252");
    user.click("check");
    user.wait_for_text("data_problem", "under Fields, as in prompt=plain, completion=fancy");
    user.paste("data_fields", "prompt=plain, completion=fancy");
    user.click("check");
    user.click("review_details");
    user.wait_for_text("plan_line", "weights");
    VERIFY_CONTAINS(user.find<QPlainTextEdit>("data_report").toPlainText().toStdString(), "Café");
  }

  void making_can_be_cancelled_and_its_form_outlasts_the_app() {
    Owner owner;
    // Learning a tokenizer from this much text takes far longer than a click.
    write_file(owner.tales, little_tales(4'000'000, 1));
    {
      Driver user(owner.options());
      fill_in(user, owner, owner.tales);
      user.find<QComboBox>("preset").setCurrentIndex(2);
      user.click("check");
      user.click("cancel_making");
      user.click("check");
      user.click("start_project");
      user.wait_for_text("making_task", "Creating <b>Zoë's</b> tales");
      user.click("cancel_making");
      user.wait_for_text("start_note", "Cancelled");
    }
    QVERIFY(!std::filesystem::exists(owner.projects));
    Driver user(owner.options());
    user.click("nav_host");
    user.wait_for_text("unfinished", "continues where it stopped");
    QCOMPARE(user.find<QLineEdit>("new_name").text(), "<b>Zoë's</b> tales");
    QCOMPARE(user.text("data_name"), "tales.txt");
    user.click("more_options");
    QVERIFY(user.find<QComboBox>("preset").currentText().startsWith("small"));
  }

  void a_change_to_the_tokenizer_is_shown_until_it_is_dismissed() {
    Owner owner;
    const ModelShape shape{.vocabulary = 320,
                           .context = 128,
                           .layers = 2,
                           .width = 64,
                           .heads = 4,
                           .feed_forward = 96,
                           .family = qwen3_family,
                           .stated_key_value_heads = 2,
                           .tied_head = true};
    // Rows that repeat make the end of a turn look like a token that the model was never trained on.
    TensorSet weights = random_weights(shape, 0.1, 1);
    std::vector<float>& rows = weights.at("model.embed_tokens.weight").values;
    const auto width = static_cast<size_t>(shape.width);
    for (size_t i = SmallTokenizer::turn_end * width; i < rows.size(); ++i) rows[i] = rows[i - width];
    const Path model = owner.scratch.path() / "model";
    make_folder(model);
    write_hugging_face(model, {.shape = shape, .tokenizer = SmallTokenizer().load("chatml"), .trained = weights});
    std::string lines;
    for (int record = 0; record < 300; ++record)
      lines += to_text({{"prompt", formatted("Tale {}?", record)}, {"completion", "Once."}}) + "\n";
    write_file(owner.scratch.path() / "chats.jsonl", lines);

    Driver user(owner.options());
    fill_in(user, owner, owner.scratch.path() / "chats.jsonl");
    user.click("source_folder");
    user.paste("model_folder", as_qt(model));
    user.click("check");
    user.click("start_project");
    user.wait_for_text("tokenizer_note", "never trained on <|im_end|>");
    user.click("tokenizer_note_action");
    QCOMPARE(user.text("tokenizer_note"), "");
  }
};

WINDOW_TEST_MAIN(TestWindowNewProject)
#include "test_window_new_project.moc"
