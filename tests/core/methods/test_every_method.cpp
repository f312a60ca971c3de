// Makes a project with each method in the catalogue, and checks what must hold for all of them.
#include "core/methods/catalogue.h"
#include "core/owner/create/create_project.h"
#include "core/owner/project/project_folder.h"
#include "tests/support/checks.h"
#include "tests/support/text/made_up_text.h"

using namespace lullwork;

namespace {

bool is_sentence(const std::string& text) {
  return !text.empty() && text.front() >= 'A' && text.front() <= 'Z' && text.ends_with('.');
}

}  // namespace

class TestEveryMethod : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() {
    write_file(scratch_.path() / "text.txt", made_up_text(200'000));
    std::string sums;
    for (int i = 0; i < 200; ++i)
      sums += formatted(R"({{"prompt": "{}+1", "completion": "{}"}})"
                        "\n",
                        i, i + 1);
    write_file(scratch_.path() / "sums.jsonl", sums);
    std::string pairs = "prompt,chosen,rejected\n";
    for (int i = 0; i < 200; ++i) pairs += formatted("{}+1,{},{}\n", i, i + 1, i);
    write_file(scratch_.path() / "pairs.csv", pairs);
    for (const char* seed : {"1", "2"}) {
      NewProject parent = request_for(formatted("parent{}", seed));
      parent.settings.emplace_back("seed", seed);
      parents_.push_back(parent.folder.string());
      create_project(draft_project(parent));
    }
  }

  void the_plan_the_status_and_the_method_agree_on_the_rounds_data() {
    QTest::addColumn<QString>("name");
    for (const AnyMethodSpec& method : all_methods())
      QTest::newRow(method->name().c_str()) << QString::fromStdString(method->name());
  }
  void the_plan_the_status_and_the_method_agree_on_the_rounds() {
    QFETCH(const QString, name);
    NewProject request = request_for(name.toStdString());
    request.settings.emplace_back("method", name.toStdString());
    const MethodTraits traits = find_method(name.toStdString())->traits();
    if (traits.parent_use == ParentUse::stored_for_merging) {
      request.parents = parents_;
    } else if (traits.needs_trained_model) {
      request.model = parents_.front();
    }
    if (name == "generate" || name == "grpo") request.data = {scratch_.path() / "sums.jsonl"};
    if (name == "dpo") request.data = {scratch_.path() / "pairs.csv"};
    const ProjectPlan plan = create_project(draft_project(request)).plan;
    const ProjectFolder project(request.folder);
    const Progress at_start = project.make_method()->decide("", Started{}, 0).progress.value_or(Progress());
    QCOMPARE_GT(plan.rounds, 1);
    QCOMPARE(project.status().rounds, plan.rounds);
    QCOMPARE(at_start.rounds, plan.rounds);
    QCOMPARE(project.status().target_tokens, plan.target_tokens);
    QCOMPARE(at_start.target_tokens, plan.target_tokens);
  }

  void the_help_of_every_setting_is_a_sentence() {
    for (const AnyMethodSpec& method : all_methods()) {
      ProjectSettings settings;
      settings.method = method;
      settings.model.family = mixtral_family;
      settings.model.adapter.rank = 1;
      for (const char* base_model : {"", "some/model"}) {
        settings.base_model = base_model;
        for (const Setting& setting : all_settings(settings))
          QVERIFY2(is_sentence(setting.help()), setting.key().c_str());
      }
    }
  }

  void the_last_method_that_is_named_counts_and_its_settings_may_come_first() {
    ProjectSettings settings =
        preset_settings("nano", 256, {{"slices.parts", "2"}, {"method", "async"}, {"method", "slices"}});
    QCOMPARE(settings.method->name(), "slices");
    QCOMPARE(find_setting(settings, "slices.parts").text(), "2");
  }

 private:
  NewProject request_for(const std::string& name) const {
    return {.folder = scratch_.path() / name,
            .data = {scratch_.path() / "text.txt"},
            .settings = {{"tokens", "1000001"}, {"volunteers", "4"}}};
  }

  ScratchFolder scratch_;
  std::vector<std::string> parents_;
};

QTEST_GUILESS_MAIN(TestEveryMethod)
#include "test_every_method.moc"
