#include "app/cli/draft_arguments.h"

#include <nlohmann/json.hpp>

#include "app/cli/commands.h"
#include "app/cli/manual.h"
#include "core/base/error.h"

namespace lullwork {

void declare_read_options(CommandOptions& command, ReadOptions& options) {
  command.each(
      "--field KEY=NAME", [&options](const std::string& field) { options.add_field(field); },
      "Read a part of each record from a field of your own, e.g. prompt=english. KEY= ignores that key");
  command.each(
      "--encoding NAME", [&options](const std::string& name) { options.set_encoding(name); },
      "The encoding of the text files, e.g. windows-1252 (default: detected for each file)");
}

void DraftArguments::declare_setting(CommandOptions& command, const std::string& option, const char* key,
                                     const std::string& help) {
  command.each(option, [this, key](const std::string& value) { settings.emplace_back(key, value); }, help);
}

void DraftArguments::declare(CommandOptions& command) {
  const auto add_any = [this](const std::string& setting) {
    const size_t equals = setting.find('=');
    if (equals == std::string::npos) fail<UsageError>("--set takes KEY=VALUE, not \"{}\".", setting);
    settings.emplace_back(setting.substr(0, equals), setting.substr(equals + 1));
  };
  command.texts("--data PATH", data, "Files and folders to train on: text, JSON, CSV or Parquet").required();
  command.texts("--holdout PATH", held_out,
                "Data to measure on (default: a data set's test split, or a tenth of the data)");
  declare_read_options(command, reading);
  command.text(
      "--model MODEL", model,
      "From scratch: nano, tiny, small, base or medium. Trained: a project, a Hugging Face folder or a hub name");
  command.texts("--parent MODEL", parents, "Models or adapters for mixture or evolve to join");
  declare_setting(command, "--method NAME", "method",
                  "average, lora, qlora, slices, async, sync, es, pipeline, experts, mixture or evolve: see " +
                      manual_page("methods") +
                      " "
                      "(default: lora for a pretrained model)");
  command.text("--tokenizer NAME", tokenizer, "For a preset: bytes, learn, or a model's folder or hub name");
  command.text("--chat-template NAME", chat_template, chat_template_help);
  declare_setting(command, "--tokens N", "tokens",
                  "How many tokens to train on (default: the preset's, or two passes over the data)");
  declare_setting(command, "--seed N", "seed", "Of the first weights and the order of the rows (default: 0)");
  command.each("--set KEY=VALUE", add_any, "Any key of project.toml, e.g. recipe.steps=10");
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
          reading};
}

}  // namespace lullwork
