// The command line names what is wrong, exits with the right status, and leaves nothing half made.
#include <QScopeGuard>

#include <nlohmann/json.hpp>

#include "core/base/process/this_process.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

// Returns the exit status and standard error. If the command wrote to standard output, returns that instead.
std::string complaint(const Words& arguments) {
  const Finished finished = run_lullwork(arguments);
  return finished.out.empty() ? formatted("[{}] {}", finished.status, finished.err) : "printed " + finished.out;
}

std::string after_edit(const Path& file, const std::string& from, const std::string& to, const Words& arguments) {
  const std::string original = read_file(file);
  write_file(file, std::string(original).replace(original.find(from), from.size(), to));
  std::string said = complaint(arguments);
  write_file(file, original);
  return said;
}

}  // namespace

class TestBadInput : public QObject {
  Q_OBJECT

 private slots:
  void every_command_has_help_with_an_example() {
    for (const std::string command :
         {"check",    "init",    "serve",      "rehearse", "status",   "page",       "pause",   "resume",  "extend",
          "invite",   "invites", "volunteers", "teams",    "ban",      "unban",      "referee", "audits",  "rollback",
          "backup",   "restore", "export",     "eval",     "generate", "tokenize",   "donate",  "history", "settings",
          "identity", "gpus",    "rotate-key", "merge",    "sweep",    "completions"}) {
      const Finished help = run_lullwork({command, "--help"});
      QCOMPARE(help.status, 0);
      VERIFY_CONTAINS(help.out.substr(help.out.find("Example:")), "lullwork " + command);
    }
    VERIFY_CONTAINS(complaint({}), "[2]");
    VERIFY_CONTAINS(complaint({"frobnicate"}), "[2]");
  }

  void a_failed_init_leaves_nothing() {
    const ScratchFolder input;
    const ScratchFolder output;
    const Path good = input.path() / "good.txt";
    write_file(good, made_up_text(20'000));
    write_file(input.path() / "short.txt", made_up_text(100));
    write_file(input.path() / "broken.txt",
               "\xFF\xFE"
               "a\x01\x3C\xD8");
    const auto init = [&](const Path& data, Words more = {}) {
      more.insert(more.begin(), {"init", output.path() / "deep" / "p", "--json", "--data", data});
      return complaint(more);
    };
    VERIFY_CONTAINS(init(input.path() / "absent"), "[1] lullwork: There is no file or folder");
    VERIFY_CONTAINS(init(input.path() / "short.txt"), "90 tokens to train on, and this model needs at least 4,096");
    VERIFY_CONTAINS(init(input.path()), "broken.txt as text. Line 1");
    VERIFY_CONTAINS(init(good, {"--holdout", good}), "nothing to train on");
    VERIFY_CONTAINS(init(good, {"--model", "huge"}), "[2] lullwork: There is no preset \"huge\"");
    VERIFY_CONTAINS(init(good, {"--method", "magic"}), "[2] lullwork: There is no method \"magic\"");
    VERIFY_CONTAINS(init(good, {"--tokens", "-5"}), "[2] lullwork: tokens must be a whole number");
    VERIFY_CONTAINS(init(good, {"--set", "recipe.muon_rate=nan"}), "[2] lullwork: recipe.muon_rate must be a number");
    VERIFY_CONTAINS(init(good, {"--set", "steps=3"}), "[2] lullwork: There is no setting \"steps\"");
    VERIFY_CONTAINS(init(good, {"--set", "model.heads=5"}), "multiple of twice its heads");
    QVERIFY(std::filesystem::is_empty(output.path()));
    VERIFY_CONTAINS(complaint({"init", input.path(), "--data", good}), "already exists");
  }

  void data_reads_alike_under_any_locale_and_beside_a_project() {
    const TestProject project(1);
    write_file(project.scratch() / "text.txt", "Zoë 测试");
    for (const char* const locale : {"C", "tr_TR.ISO-8859-9", "C.UTF-8"}) {
      Running check(sibling_program("lullwork"), {"check", project.scratch(), "--dump"}, {{"LC_ALL", locale}});
      QCOMPARE(check.finish().out, to_text({{"text", "Zoë 测试"}}) + "\n");
    }
  }

  void check_and_init_read_own_fields_and_report_what_they_leave_out() {
    const ScratchFolder scratch;
    const Path table = scratch.path() / "table.csv";
    std::string rows = "plain,fancy,remark\n";
    for (int row = 0; row < 100; ++row)
      rows += formatted("Row {0},Caf\xE9 {0}{1},Fine\n", row, std::string(row < 40 ? 80 : 0, '!'));
    write_file(table, rows);
    VERIFY_CONTAINS(complaint({"check", table}), "--field prompt=plain --field completion=fancy");
    VERIFY_CONTAINS(complaint({"check", table, "--encoding", "morse"}), "[2]");
    const auto run = [&](Words words) {
      words.insert(words.end(), {"--field", "prompt=plain", "--field", "completion=fancy", "--encoding", "CP1252",
                                 "--model", "nano"});
      return run_lullwork(words);
    };
    const Json checked = run({"check", table, "--json"}).json();
    QVERIFY(checked["kept"] == 60 && checked["too_long"] == 40 && checked["fitting_context"] == 112);
    QVERIFY(checked["ignored_fields"][0]["name"] == "remark" && checked["encodings"][0]["name"] == "CP1252");
    VERIFY_CONTAINS(run({"init", scratch.path() / "p", "--data", table, "--plan"}).out,
                    "40 of the conversations, whose answers past the context are left out; a context of 112 fits all");
    const Finished made = run({"init", scratch.path() / "p", "--data", table, "--json"});
    QVERIFY(made.json()["report"] == checked);
    VERIFY_CONTAINS(made.err, "remark, in");
    VERIFY_CONTAINS(made.err, "Café");
  }

  void a_folder_with_the_name_of_a_preset_is_not_guessed_at() {
    const TestProject project(1);
    const Path before = std::filesystem::current_path();
    const auto go_back = qScopeGuard([&] { std::filesystem::current_path(before); });
    std::filesystem::current_path(project.scratch());
    run_lullwork({"export", project.folder().path(), "nano", "--json"}).json();
    const std::string both = "Write ./nano for the folder, or preset:nano for the preset.";
    VERIFY_CONTAINS(complaint({"init", "p", "--data", "text.txt", "--model", "nano"}), both);
    VERIFY_CONTAINS(complaint({"check", "text.txt", "--model", "nano"}), both);
    const auto weights = [](Words words) {
      words.insert(words.begin(), {"init", "p", "--data", "text.txt", "--plan", "--json"});
      return integer_field(run_lullwork(words).json(), "parameters");
    };
    QCOMPARE(weights({"--model", "preset:nano"}), weights({}));
    QVERIFY(weights({"--model", "./nano"}) < weights({}));
  }

  void an_owners_slips_cost_nothing() {
    const TestProject project(1);
    const Path folder = project.folder().path();
    VERIFY_CONTAINS(complaint({"volunteers", folder, "--csv", folder / "project.toml"}), "Name another file");
    VERIFY_CONTAINS(complaint({"export", folder, project.scratch() / "out/", "--format", "gguf"}), "names a folder");
    run_lullwork({"rehearse", folder, "--device", "cpu", "--json"}).json();
    VERIFY_CONTAINS(complaint({"invite", folder}), "has not been served yet");
    const Path chats = project.scratch() / "chats.jsonl";
    write_file(chats, to_text({{"prompt", made_up_text(200)}, {"completion", "Yes."}}));
    VERIFY_CONTAINS(complaint({"init", project.scratch() / "new", "--data", chats}), "fits in a row of 64 tokens");
  }

  void an_edited_project_is_checked() {
    const TestProject project(1, {{"name", R"(Say "hi" \ # Zoë)"}});
    const Path folder = project.folder().path();
    const Path toml = folder / "project.toml";
    const Words status = {"status", folder};
    VERIFY_CONTAINS(after_edit(toml, "muon_rate = 0.015", "muon_rate = 0.01", status),
                    R"(printed Say "hi" \ # Zoë: new)");
    VERIFY_CONTAINS(after_edit(toml, "steps = 5", "steps = 6", status),
                    "recipe.steps is 6, but the project was made with 5");
    VERIFY_CONTAINS(after_edit(toml, "seed =", "sead =", status), "Line 13: There is no setting \"sead\"");
    VERIFY_CONTAINS(after_edit(toml, "[model]", "[model", status), "project.toml. Line 19");
    VERIFY_CONTAINS(after_edit(toml, "version = 1", "version = 2", status), "project file has format version 2");
    VERIFY_CONTAINS(after_edit(folder / "prepared.json", "\"version\":1", "\"version\":2", status), "format version 2");
    write_file(folder / "ledger.sqlite", "");
    VERIFY_CONTAINS(complaint(status), "is missing or empty");
  }

  void a_model_that_would_be_misread_is_refused() {
    const TestProject project(1);
    const Path model = project.scratch() / "model";
    run_lullwork({"export", project.folder().path(), model, "--json"}).json();
    const Words generate = {"generate", model, "--prompt", "a", "--device", "cpu"};
    VERIFY_CONTAINS(after_edit(model / "config.json", "\"llama\"", "\"mamba\"", generate), "(model_type) is \"mamba\"");
    VERIFY_CONTAINS(after_edit(model / "config.json", "\"silu\"", "\"gelu\"", generate), "hidden_act is \"gelu\"");
    VERIFY_CONTAINS(after_edit(model / "config.json", "\"default\"", "\"dynamic\"", generate),
                    "(rope_type) is \"dynamic\"");
    VERIFY_CONTAINS(after_edit(model / "tokenizer.json", "\"BPE\"", "\"Unigram\"", generate), "model is Unigram");
    VERIFY_CONTAINS(complaint({"export", project.folder().path(), model}), "already exists");
    VERIFY_CONTAINS(complaint({"eval", project.scratch(), "--data", model}), "is not a Hugging Face model");
  }

  void wrong_addresses_and_devices_are_explained() {
    TestProject project(1);
    project.serve();
    const TestProject other(1);
    const Path folder = other.folder().path();
    VERIFY_CONTAINS(complaint({"serve", folder, "--listen", "7355"}), "[2] lullwork: \"7355\" is not HOST:PORT");
    VERIFY_CONTAINS(complaint({"serve", folder, "--public-url", "http://x"}), "[2]");
    VERIFY_CONTAINS(complaint({"serve", folder, "--listen", project.invite().origin.substr(8)}),
                    "[1] lullwork: Cannot listen");
    VERIFY_CONTAINS(complaint({"donate", "hello"}), "not an invite link");
    VERIFY_CONTAINS(complaint({"donate", project.invite().link(), "--device", "cuda:99"}), "has no cuda:99");
    VERIFY_CONTAINS(complaint({"status", project.scratch()}), "is not a project");
  }

  void a_rehearsal_that_cannot_finish_says_why() {
    const TestProject project(1);
    ProjectFolder::blobs_in(project.folder().path()).keep_only({project.folder().latest_weights()});
    VERIFY_CONTAINS(complaint({"rehearse", project.folder().path(), "--device", "cpu"}),
                    "missing or damaged and cannot be rebuilt");
  }
};

QTEST_GUILESS_MAIN(TestBadInput)
#include "test_bad_input.moc"
