#include "core/owner/settings_file.h"

#include <toml++/toml.h>

#include "core/base/durable_files.h"
#include "core/base/error.h"
#include "core/corpus/text_encoding.h"

namespace lullwork {
namespace {

constexpr int file_version = 1;

std::string in_quotes(const std::string& text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

std::string text_of(const toml::node& node, const std::string& key) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
  if (const auto* number = node.as_floating_point()) return formatted("{}", number->get());
  fail("{} must be a number or quoted text.", printable(key));
}

void collect(const toml::table& table, const std::string& prefix, Overrides& overrides) {
  for (const auto& [name, node] : table) {
    const std::string key = prefix + std::string(name.str());
    if (const toml::table* section = node.as_table()) {
      collect(*section, key + ".", overrides);
    } else if (key != "version") {
      try {
        overrides.emplace_back(key, text_of(node, key));
        // Tried here, where the line is still known.
        ProjectSettings trial;
        find_setting(trial, key).set(overrides.back().second);
      } catch (const Error& error) {
        fail("Line {}: {}", node.source().begin.line, error.what());
      }
    }
  }
}

ProjectSettings parse_settings(std::string bytes) {
  const std::optional<std::string> text = decode_text(std::move(bytes));
  if (!text) fail("It is not text.");
  toml::table table;
  try {
    table = toml::parse(*text);
  } catch (const toml::parse_error& error) {
    fail("Line {}: {}.", error.source().begin.line, error.description());
  }
  const std::optional<int64_t> version = table["version"].value<int64_t>();
  if (!version) fail("It lacks the line \"version = {}\".", file_version);
  require_version("project file", *version, file_version);
  Overrides overrides;
  collect(table, "", overrides);
  return settings_from(table["preset"].value_or(ProjectSettings().preset), overrides);
}

}  // namespace

void write_settings(const Path& path, ProjectSettings settings) {
  std::string text = formatted(
      "# A Lullwork project. The server reads this file when it starts.\n"
      "# A key marked (fixed) shaped the data or the rounds: to change it, make a new project.\nversion = {}\n",
      file_version);
  std::string section;
  for (const Setting& setting : all_settings(settings)) {
    std::string key = setting.key;
    if (const size_t dot = key.find('.'); dot != std::string::npos) {
      if (section != key.substr(0, dot)) text += formatted("\n[{}]\n", key.substr(0, dot));
      section = key.substr(0, dot);
      key.erase(0, dot + 1);
    }
    const std::string assignment =
        formatted("{} = {}", key, setting.is_text() ? in_quotes(setting.get()) : setting.get());
    text += formatted("{:<24} # {}{}\n", assignment, setting.help, setting.fixed ? " (fixed)" : "");
  }
  write_file_durably(path, text);
}

ProjectSettings read_settings(const Path& path) {
  std::string bytes = read_file(path);
  try {
    return parse_settings(std::move(bytes));
  } catch (const Error& error) {
    fail("Cannot use {}. {}", path.string(), error.what());
  }
}

}  // namespace lullwork
