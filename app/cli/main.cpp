// lullwork: parses the command line, and turns errors into exit statuses.
#include <CLI/CLI.hpp>
#include <iostream>

#include "app/cli/commands.h"
#include "core/base/error.h"
#include "core/jobs/job.h"

namespace lullwork {
namespace {

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", LULLWORK_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer("Example:\n  lullwork init poems --data poems.txt && lullwork rehearse poems");
    add_project_commands();
    add_model_commands();
    add_volunteer_commands();
  }

  int run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : 2;
    }
    if (chosen_ == nullptr) {
      std::cerr << app_.help();
      return 2;
    }
    chosen_(arguments_);
    if (!std::cout.flush()) fail("Cannot write to standard output.");
    return 0;
  }

 private:
  using Command = void (*)(const Arguments&);

  CLI::App& add(const char* name, Command command, const char* description, std::string_view example) {
    CLI::App& app = *app_.add_subcommand(name, description);
    app.footer(formatted("Example:\n  lullwork {}", example));
    app.add_flag("--json", arguments_.json, "Print one JSON document");
    app.callback([this, command] { chosen_ = command; });
    return app;
  }

  void add_setting(CLI::App& app, const char* key, const char* type, const char* description) {
    const auto store = [this, key](const std::string& value) {
      arguments_.settings.push_back(formatted("{}={}", key, value));
    };
    app.add_option_function<std::string>(formatted("--{}", key), store, description)->type_name(type);
  }

  void add_device(CLI::App& app) {
    app.add_option("--device", arguments_.device, "auto, cpu or cuda:N, as lullwork gpus numbers them")
        ->capture_default_str();
  }

  void add_threads(CLI::App& app, const char* description) {
    app.add_option("--threads", arguments_.threads, description)->check(CLI::Range(1, 1024));
  }

  void add_home(CLI::App& app) {
    app.add_option("--home", arguments_.home, "Where your identity and history are (default: ~/.local/share/lullwork)")
        ->type_name("DIR");
  }

  void add_project_commands() {
    CLI::App& init = add("init", init_command, "Make a project from plain text",
                         "init poems --data poems/ --model tiny --volunteers 8");
    init.add_option("DIR", arguments_.subject, "The new project folder")->required();
    init.add_option("--data", arguments_.data, "Text files and folders to train on")->required()->type_name("PATH");
    init.add_option("--holdout", arguments_.held_out, "Text to measure on (default: the data's last tenth)")
        ->type_name("PATH");
    init.add_option("--model", arguments_.preset, "nano, tiny, small, base or medium")->capture_default_str();
    add_setting(init, "method", "NAME", "How the work is split (default: average)");
    add_setting(init, "tokens", "N", "How many tokens to train on (default: the preset's)");
    add_setting(init, "volunteers", "N", "The crowd you expect, which sizes the rounds (default: 4)");
    add_setting(init, "seed", "N", "Of the first weights and the order of the rows (default: 0)");
    const auto store = [this](const std::vector<std::string>& given) {
      arguments_.settings.insert(arguments_.settings.end(), given.begin(), given.end());
    };
    init.add_option_function<std::vector<std::string>>("--set", store, "Any key of project.toml, e.g. recipe.steps=10")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);

    CLI::App& serve = add("serve", serve_command, "Serve a project to volunteers, and print its invite link",
                          "serve poems --listen 0.0.0.0:7355 --public-url https://poems.example:7355");
    serve.add_option("DIR", arguments_.subject, "The project folder")->required();
    serve.add_option("--listen", arguments_.listen, "Port 0 picks a free one")
        ->type_name("HOST:PORT")
        ->capture_default_str();
    serve.add_option("--public-url", arguments_.public_url, "The address to put in the invite")->type_name("URL");
    serve.add_option("--device", arguments_.server_device, "Where the held-out loss is measured")
        ->capture_default_str();

    CLI::App& rehearse = add("rehearse", rehearse_command, "Train a project to its end with volunteers on this PC",
                             "rehearse poems --volunteers 4");
    rehearse.add_option("DIR", arguments_.subject, "The project folder")->required();
    rehearse.add_option("--volunteers", arguments_.volunteers, "Default: the crowd that the project expects")
        ->check(CLI::PositiveNumber);
    rehearse.add_flag("--window", arguments_.window, "Let one of the volunteers be the desktop app");
    add_device(rehearse);

    CLI::App& status = add("status", status_command, "Show how far a project has come", "status poems --json");
    status.add_option("PROJECT", arguments_.subject, "A project folder or an invite link")->required();
  }

  void add_model_commands() {
    constexpr const char* model_help = "A project folder or a Hugging Face model folder";
    CLI::App& exporter =
        add("export", export_command, "Write a project's model as a Hugging Face folder", "export poems poems-model");
    exporter.add_option("DIR", arguments_.subject, "The project folder")->required();
    exporter.add_option("OUT", arguments_.output, "The new folder")->required();
    exporter.add_option("--format")->description("hf: a Hugging Face folder")->check(CLI::IsMember({"hf"}));

    CLI::App& eval = add("eval", eval_command, "Measure a model's loss on text", "eval poems --data unseen.txt");
    eval.add_option("MODEL", arguments_.subject, model_help)->required();
    eval.add_option("--data", arguments_.data, "Text files and folders")->required()->type_name("PATH");

    CLI::App& generate =
        add("generate", generate_command, "Let a model continue a prompt", "generate poems --prompt 'The moon '");
    generate.add_option("MODEL", arguments_.subject, model_help)->required();
    generate.add_option("--prompt", arguments_.prompt, "The text to continue")->required();
    generate.add_option("--max-tokens", arguments_.max_tokens, "How much to write")
        ->check(CLI::Range(int64_t{1}, max_generated_tokens))
        ->capture_default_str();
    generate.add_option("--temperature", arguments_.temperature, "0 always takes the likeliest token")
        ->check(CLI::Range(0.0, 100.0))
        ->capture_default_str();
    generate.add_option("--seed", arguments_.seed, "Makes the text repeatable");
    for (CLI::App* app : {&eval, &generate}) {
      add_device(*app);
      add_threads(*app, "CPU threads (default: all cores)");
    }
  }

  void add_volunteer_commands() {
    CLI::App& donate = add("donate", donate_command, "Train for a project until it ends",
                           "donate 'https://poems.example:7355/#key=...'");
    donate.add_option("LINK", arguments_.subject, "The project's invite link (default: the projects already joined)");
    add_home(donate);
    add_device(donate);
    add_threads(donate, "CPU threads (default: the setting cpu_threads)");
    donate
        .add_option("--pace", arguments_.pace,
                    "The share of the time in which the device computes (default: the intensity's)")
        ->check(CLI::Range(0.01, 1.0));
    donate.add_flag("--always", arguments_.always,
                    "Work while the PC is in use and outside the schedule, but never during a game");
    // A rehearsal's volunteers must neither outlive it nor keep it waiting.
    donate.add_flag("--in-rehearsal", arguments_.in_rehearsal)->group("");

    CLI::App& history = add("history", history_command, "List the units that you have worked on", "history --json");
    add_home(history);
    history.add_option("--csv", arguments_.output, "Write them to a file for a spreadsheet")->type_name("FILE");

    CLI::App& settings = add("settings", settings_command, "Show or change when and how hard this PC works",
                             "settings intensity=quiet pause=hour");
    settings.add_option("SETTING", arguments_.settings, "A volunteer that is running obeys within two seconds")
        ->type_name("KEY=VALUE");
    add_home(settings);

    CLI::App& identity =
        add("identity", identity_command, "Show, back up or restore the key that your credit belongs to",
            "identity --backup my-identity.key");
    add_home(identity);
    CLI::Option* const backup =
        identity.add_option("--backup", arguments_.output, "Keep this file secret")->type_name("FILE");
    identity.add_option("--restore", arguments_.subject, "From now on, this PC earns for that identity")
        ->type_name("FILE")
        ->excludes(backup);

    add("gpus", gpus_command, "List this PC's GPUs, and whether each can train", "gpus");
  }

  CLI::App app_{"Lullwork: train a language model with a crowd of home PCs.", "lullwork"};
  Arguments arguments_;
  Command chosen_ = nullptr;
};

}  // namespace
}  // namespace lullwork

int main(int argc, char** argv) {
  try {
    return lullwork::CommandLine().run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "lullwork: " << lullwork::printable(error.what()) << '\n';
    return dynamic_cast<const lullwork::UsageError*>(&error) != nullptr ? 2 : 1;
  }
}
