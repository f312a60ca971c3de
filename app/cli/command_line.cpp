#include "app/cli/command_line.h"

#include <CLI/CLI.hpp>
#include <iostream>

#include "app/cli/manual.h"
#include "core/base/error.h"
#include "core/base/text/parsing.h"
#include "core/base/version.h"

namespace lullwork {
namespace {

constexpr const char* version_help = "Print the version and exit.";

std::string without_value(const std::string& name) { return name.substr(0, name.find(' ')); }

CLI::Option* name_value(CLI::Option* option, const std::string& name) {
  const size_t space = name.find(' ');
  return space == std::string::npos ? option : option->type_name(name.substr(space + 1));
}

template <class Number>
void add_number(CLI::App& app, const std::string& name, std::optional<Number>& value, Number least, Number most,
                const std::string& help) {
  const auto store = [&value](const Number& given) { value = given; };
  CLI::Option* const option = app.add_option_function<Number>(without_value(name), store, help);
  name_value(option, name)->check(CLI::Range(least, most).description(""));
  if (value) option->default_str(formatted("{}", *value));
}

// CLI11 lists an option's choices in the name of its type, as in TEXT:{open,invite}.
std::vector<std::string> choices_of(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  const size_t start = type.find('{');
  if (start == std::string::npos || !type.ends_with('}')) return {};
  return CLI::detail::split(type.substr(start + 1, type.size() - start - 2), ',');
}

}  // namespace

CommandOptions& CommandOptions::flag(const std::string& name, bool& value, const std::string& help) {
  app_->add_flag(name, value, help);
  return *this;
}

CommandOptions& CommandOptions::text(const std::string& name, std::string& value, const std::string& help) {
  name_value(app_->add_option(without_value(name), value, help), name)->default_str(value);
  return *this;
}

CommandOptions& CommandOptions::texts(const std::string& name, std::vector<std::string>& values,
                                      const std::string& help) {
  name_value(app_->add_option(without_value(name), values, help), name);
  return *this;
}

CommandOptions& CommandOptions::repeatable(const std::string& name, const std::function<void(const std::string&)>& take,
                                           const std::string& help) {
  name_value(app_->add_option_function<std::string>(without_value(name), take, help), name)->trigger_on_parse();
  return *this;
}

CommandOptions& CommandOptions::choice(const std::string& name, std::string& value,
                                       const std::vector<std::string>& choices, const std::string& help) {
  text(name, value, help);
  app_->get_options().back()->check(CLI::IsMember(choices));
  return *this;
}

CommandOptions& CommandOptions::count(const std::string& name, std::optional<int64_t>& value, int64_t least,
                                      int64_t most, const std::string& help) {
  const auto store = [&value, name, least, most](const std::string& given) {
    value = parse_count(given);
    if (value && *value >= least && *value <= most) return;
    fail<UsageError>("{} must be a whole number from {} to {}, such as 500000, 100M or 2.5B, and not \"{}\".",
                     without_value(name), least, with_commas(most), given);
  };
  name_value(app_->add_option_function<std::string>(without_value(name), store, help), name);
  return *this;
}

CommandOptions& CommandOptions::add_choice(const std::string& name,
                                           const std::function<void(const std::string&)>& store,
                                           const std::vector<std::string>& choices, const std::string& help) {
  name_value(app_->add_option_function<std::string>(without_value(name), store, help), name)
      ->check(CLI::IsMember(choices));
  return *this;
}

CommandOptions& CommandOptions::number(const std::string& name, std::optional<int64_t>& value, int64_t least,
                                       int64_t most, const std::string& help) {
  add_number(*app_, name, value, least, most, help);
  return *this;
}

CommandOptions& CommandOptions::number(const std::string& name, std::optional<double>& value, double least, double most,
                                       const std::string& help) {
  add_number(*app_, name, value, least, most, help);
  return *this;
}

CommandOptions& CommandOptions::required() {
  app_->get_options().back()->required();
  return *this;
}

CommandOptions& CommandOptions::hidden() {
  app_->get_options().back()->group("");
  return *this;
}

CommandOptions& CommandOptions::excludes(const std::string& other) {
  app_->get_options().back()->excludes(other);
  return *this;
}

CommandOptions& CommandOptions::notes_use(bool& given) {
  app_->get_options().back()->each([&given](const std::string& /*value*/) { given = true; });
  return *this;
}

CommandLine::CommandLine()
    : app_(std::make_unique<CLI::App>("Lullwork trains a language model with a crowd of home PCs.", "lullwork")) {
  // Every command inherits this flag.
  app_->set_help_flag("-h,--help", "Print this help and exit.");
  app_->set_version_flag("--version", this_version(), version_help);
  app_->require_subcommand(0, 1);
  app_->footer(
      formatted("Example:\n  lullwork init poems --data poems.txt && lullwork rehearse poems\n\nGuides:\n  {}\n  {}",
                manual_page("owners-guide"), manual_page("volunteering")));
}

CommandLine::~CommandLine() = default;

CommandOptions CommandLine::add_command(const char* name, const char* description, const char* example, bool& json,
                                        std::function<void()> body) {
  CLI::App& app = *app_->add_subcommand(name, description);
  app.footer(formatted("Example:\n  lullwork {}", example));
  app.set_version_flag("--version", this_version(), version_help);
  app.add_flag("--json", json, "Print the result as one JSON document.");
  app.callback([this, body = std::move(body)] { chosen_ = body; });
  return CommandOptions(app);
}

std::vector<CommandInfo> CommandLine::commands() const {
  std::vector<CommandInfo> all;
  for (const CLI::App* const app : app_->get_subcommands({})) {
    CommandInfo& command = all.emplace_back(app->get_name(), app->get_description());
    for (const CLI::Option* const option : app->get_options()) {
      if (option->get_lnames().empty() || option->get_group().empty()) continue;
      command.options.push_back({"--" + option->get_lnames().front(), option->get_description(),
                                 option->get_items_expected_max() > 0, choices_of(*option)});
    }
  }
  return all;
}

int CommandLine::run(int argc, char** argv) {
  try {
    app_->parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app_->exit(error) == 0 ? 0 : 2;
  }
  if (!chosen_) {
    std::cerr << app_->help();
    return 2;
  }
  chosen_();
  if (!std::cout.flush()) fail("Cannot write to standard output.");
  return 0;
}

}  // namespace lullwork
