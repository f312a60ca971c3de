#include "core/owner/project/settings_file.h"

#include <toml++/toml.h>

#include <nlohmann/json.hpp>
#include <ranges>
#include <set>

#include "core/base/error.h"
#include "core/base/files/durable_files.h"
#include "core/corpus/text_encoding.h"

namespace lullwork {
namespace {

constexpr int settings_file_version = 1;
constexpr int64_t max_settings_bytes = 65536;
// The parser recurses once for each dot of a key.
constexpr size_t max_line_bytes = 8192;

std::string in_quotes(const std::string& text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

std::string value_in_toml(const Setting& setting) {
  return setting.is_text() ? in_quotes(setting.text()) : setting.text();
}

std::string text_of(const toml::node& node, const std::string& key, const Setting& setting) {
  if (const auto* text = node.as_string()) return text->get();
  // Read as a number, the version 1.10 would become 1.1.
  if (lower_case(key) == "oldest_client") fail("Put the version in quotes (\").");
  if (const auto* flag = node.as_boolean(); flag != nullptr && setting.json().is_boolean())
    return flag->get() ? "true" : "false";
  if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
  if (const auto* number = node.as_floating_point()) return formatted("{}", number->get());
  if (const auto* list = node.as_array(); list != nullptr && lower_case(key) == "server.mirrors") {
    std::vector<std::string> items;
    for (const toml::node& item : *list) items.push_back(text_of(item, "A mirror", setting));
    return joined(items, " ");
  }
  fail("{} must be a number or quoted text.", printable(key));
}

class SettingsReader {
 public:
  explicit SettingsReader(ProjectSettings defaults) : settings_(std::move(defaults)) {}

  ProjectSettings read(const toml::table& table) {
    // The version is checked first, since a newer file may have keys that are unknown here.
    std::optional<int64_t> version;
    for (const auto& [name, node] : table) {
      if (lower_case(name.str()) == "version") version = node.value<int64_t>();
    }
    if (!version) fail("It lacks the line \"version = {}\".", settings_file_version);
    require_version("project file", *version, settings_file_version);
    for (const auto& [name, node] : table) {
      const std::string key(name.str());
      if (const toml::table* section = node.as_table()) {
        for (const auto& [inner_name, inner] : *section) read_key(formatted("{}.{}", key, inner_name.str()), inner);
      } else if (lower_case(key) != "version") {
        read_key(key, node);
      }
    }
    validate(settings_);
    return settings_;
  }

 private:
  void read_key(const std::string& key, const toml::node& node) {
    try {
      const Setting setting = find_setting(settings_, key);
      if (!seen_keys_.insert(setting.key()).second) fail("{} is set twice, in different letter cases.", setting.key());
      setting.set_from_text(text_of(node, key, setting));
    } catch (const Error& error) {
      fail("Line {}: {}", node.source().begin.line, error.what());
    }
  }

  ProjectSettings settings_;
  std::set<std::string> seen_keys_;
};

// Recognises the mistakes that a word processor or another country's number format brings into a line.
std::string hint_for(std::string_view line) {
  const std::string_view value = trimmed(line.substr(line.find('=') + 1));
  if (line.find('=') == std::string_view::npos)
    return line.starts_with('[') ? "" : " A line of prose must begin with #.";
  for (const char* curly : {"\u201C", "\u201E", "\u2018"}) {
    if (value.starts_with(curly)) return " Use straight quotes (\") around text.";
  }
  if (value.empty() || value.front() == '"') return "";
  return value.front() >= '0' && value.front() <= '9'
             ? " Write a number with a point and no commas, as in 0.02 or 2000000."
             : " Put text in quotes (\").";
}

std::string text_in(const Path& path) {
  if (size_or_zero(path) > max_settings_bytes) fail("It is larger than {}.", as_size(max_settings_bytes));
  std::optional<std::string> text = decode_text(read_file(path));
  if (!text) fail("It is not text.");
  return std::move(*text);
}

toml::table parse_text(const std::string& text) {
  std::vector<std::string_view> lines;
  for (const auto line : std::views::split(text, '\n')) {
    lines.emplace_back(line.begin(), line.end());
    if (line.size() > max_line_bytes) fail("Line {} is longer than {} bytes.", lines.size(), max_line_bytes);
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    const size_t line = error.source().begin.line;
    fail("Line {}: {}.{}", line, error.description(),
         line - 1 < lines.size() ? hint_for(trimmed(lines[line - 1])) : "");
  }
}

const toml::node* child_named(const toml::node* parent, std::string_view name) {
  if (parent == nullptr || !parent->is_table()) return nullptr;
  for (const auto& [key, node] : *parent->as_table()) {
    if (lower_case(key.str()) == name) return &node;
  }
  return nullptr;
}

// The parser counts lines and characters from 1.
size_t offset_of(std::string_view text, toml::source_position position) {
  size_t offset = 0;
  for (size_t line = 1; line < position.line; ++line) offset = std::min(text.find('\n', offset), text.size() - 1) + 1;
  for (size_t column = 1; column < position.column && offset < text.size(); ++column)
    offset += std::max<size_t>(1, utf8_character_length(text.substr(offset)));
  return offset;
}

void assign_in(std::string& text, const Setting& setting) {
  const toml::table table = parse_text(text);
  const size_t dot = setting.key().find('.');
  const std::string name = setting.key().substr(dot + 1);
  const std::string section_name = dot == std::string::npos ? "" : setting.key().substr(0, dot);
  const toml::node* const section = section_name.empty() ? &table : child_named(&table, section_name);
  const std::string line = formatted("{} = {} # {}\n", name, value_in_toml(setting), setting.help());
  if (const toml::node* const value = child_named(section, name)) {
    const size_t start = offset_of(text, value->source().begin);
    text.replace(start, offset_of(text, value->source().end) - start, value_in_toml(setting));
    return;
  }
  if (!text.ends_with('\n')) text += '\n';
  if (section == nullptr) {
    text += formatted("\n[{}]\n{}", section_name, line);
  } else if (section == &table) {
    text.insert(0, line);
  } else if (const size_t header = offset_of(text, section->source().begin); text[header] == '[') {
    text.insert(text.find('\n', header) + 1, line);
  } else {
    text.insert(0, formatted("{}.{}", section_name, line));
  }
}

}  // namespace

void edit_settings(const Path& path, const std::vector<Setting>& changed, const ProjectSettings& defaults) {
  std::string text;
  try {
    text = text_in(path);
    for (const Setting& setting : changed) assign_in(text, setting);
    SettingsReader(defaults).read(parse_text(text));
  } catch (const Error& error) {
    fail("Cannot change {}. {}", path.string(), error.what());
  }
  write_file_durably(path, text);
}

void write_settings(const Path& path, ProjectSettings settings) {
  std::string text = formatted(
      "# A Lullwork project. The server reads this file when it starts, and follows the learning rates while it runs.\n"
      "# A key marked (fixed) shaped the data or the rounds: to change it, make a new project.\nversion = {}\n",
      settings_file_version);
  std::string section;
  for (const Setting& setting : all_settings(settings)) {
    std::string key = setting.key();
    if (const size_t dot = key.find('.'); dot != std::string::npos) {
      if (section != key.substr(0, dot)) text += formatted("\n[{}]\n", key.substr(0, dot));
      section = key.substr(0, dot);
      key.erase(0, dot + 1);
    }
    const std::string assignment = formatted("{} = {}", key, value_in_toml(setting));
    text += formatted("{:<24} # {}{}\n", assignment, setting.help(), setting.is_fixed() ? " (fixed)" : "");
  }
  write_file_durably(path, text);
}

ProjectSettings read_settings(const Path& path, const ProjectSettings& defaults) {
  try {
    return SettingsReader(defaults).read(parse_text(text_in(path)));
  } catch (const Error& error) {
    fail("Cannot use {}. {}", path.string(), error.what());
  }
}

}  // namespace lullwork
