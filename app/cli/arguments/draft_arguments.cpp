#include "app/cli/arguments/draft_arguments.h"

#include <cmath>

#include "app/cli/manual.h"
#include "core/base/error.h"
#include "core/base/text/parsing.h"
#include "core/methods/catalogue.h"

namespace lullwork {
namespace {

std::string method_help() {
  std::vector<std::string> names;
  for (const AnyMethodSpec& method : all_methods()) names.push_back(method->name());
  return formatted(
      "Train by this method: {}. The default is {}, or {} for a pretrained model. The methods are explained in {}.",
      joined(names, ", "), default_method()->name(), default_fine_tuning_method()->name(), manual_page("methods"));
}

std::string parent_help() {
  std::vector<std::string> names;
  for (const AnyMethodSpec& method : all_methods()) {
    if (method->traits().parent_use != ParentUse::refused) names.push_back(method->name());
  }
  return formatted("Combine these models or adapters, with the method {}.", joined(names, " or "));
}

std::vector<double> parse_weights(const std::string& list) {
  std::vector<double> weights;
  for (const std::string& item : comma_separated(list)) {
    const double weight = parse_real(item).value_or(0);
    if (!std::isfinite(weight) || weight < 1e-6 || weight > 1e6)
      fail<UsageError>("--weights takes positive numbers with commas between them, as in 3,1, and not \"{}\".", list);
    weights.push_back(weight);
  }
  return weights;
}

}  // namespace

Overrides::value_type parse_assignment(const std::string& assignment) {
  const size_t equals = assignment.find('=');
  if (equals == std::string::npos) fail<UsageError>("A setting is given as KEY=VALUE, not as \"{}\".", assignment);
  return {assignment.substr(0, equals), assignment.substr(equals + 1)};
}

void declare_read_options(CommandOptions& command, ReadOptions& options) {
  command.repeatable(
      "--field KEY=NAME", [&options](const std::string& field) { options.add_field(field); },
      "Read a part of each record from a field of your own, as in prompt=english. KEY= with no name ignores that key.");
  command.repeatable(
      "--encoding NAME", [&options](const std::string& name) { options.set_encoding(name); },
      "Read the text files in this encoding, such as windows-1252. By default it is detected for each file.");
}

void declare_reward(CommandOptions& command, Overrides& settings) {
  const auto setter = [&settings](const char* key) {
    return [&settings, key](const std::string& value) { settings.emplace_back(key, value); };
  };
  command.repeatable("--reward RULES", setter("reward.rules"),
                     "Reward generated answers by these rules, as in number,length=0.1: number, exact, choice, "
                     "pattern, json, length or program.");
  command.repeatable("--reward-pattern REGEX", setter("reward.pattern"),
                     "Reward an answer that has a match of this regular expression.");
  command.repeatable("--reward-program FILE", setter("reward.program"),
                     "Let this executable of yours score each answer. It runs only on your PC.");
}

void declare_chat_template(CommandOptions& command, std::string& name) {
  command.text("--chat-template NAME", name,
               "Format conversations with this built-in template, or with the Jinja template in this file. The default "
               "is the model's own.");
}

void DraftArguments::declare_setting(CommandOptions& command, const std::string& option, const char* key,
                                     const std::string& help) {
  command.repeatable(option, [this, key](const std::string& value) { settings.emplace_back(key, value); }, help);
}

void DraftArguments::declare(CommandOptions& command) {
  const auto add_setting = [this](const std::string& setting) { settings.push_back(parse_assignment(setting)); };
  command
      .texts(
          "--data PATH", data,
          "Train on these files and folders, which may hold text, JSON, CSV or, on Linux, Parquet. A data set on the "
          "hub is hf://datasets/OWNER/NAME.")
      .required();
  command.repeatable(
      "--weights LIST", [this](const std::string& list) { weights = parse_weights(list); },
      "Mix the paths of --data in these proportions, as in 3,1. By default each counts by its size.");
  command.texts("--holdout PATH", held_out,
                "Measure the loss on this data. The default is a data set's test split, or a tenth of the data.");
  declare_read_options(command, read_options);
  command.text("--model MODEL", model,
               "Start from this model. The presets nano, tiny, small, base and medium train from scratch. A trained "
               "model is a project, a Hugging Face folder or a hub name.");
  command.texts("--parent MODEL", parents, parent_help());
  declare_setting(command, "--method NAME", "method", method_help());
  command.text("--tokenizer NAME", tokenizer,
               "Give a preset this tokenizer: bytes, learn, or the one from a model's folder or hub name.");
  declare_chat_template(command, chat_template);
  declare_setting(command, "--tokens N", "tokens",
                  "Train on this many tokens, as in 100M or 2.5B. The default is the preset's own number, or two "
                  "passes over the data.");
  declare_setting(command, "--seed N", "seed",
                  "Seed the first weights and the order of the rows with this number. The default is 0.");
  declare_reward(command, settings);
  command.repeatable("--set KEY=VALUE", add_setting, "Set any key of project.toml, as in recipe.steps=10.");
}

NewProject DraftArguments::request(const Path& folder) const {
  return {folder,
          {data.begin(), data.end()},
          {held_out.begin(), held_out.end()},
          model,
          tokenizer,
          chat_template,
          settings,
          parents,
          read_options,
          weights};
}

}  // namespace lullwork
