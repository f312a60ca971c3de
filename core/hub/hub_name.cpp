#include "core/hub/hub_name.h"

#include <algorithm>

#include "core/base/text/text.h"
#include "core/hub/hub_settings.h"

namespace lullwork {
namespace {

bool is_plain(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9') ||
         letter == '-' || letter == '_' || letter == '.';
}

// The caches join the owner and the name with "--", which the hub therefore allows in neither.
bool is_name_part(std::string_view part) {
  return !part.empty() && part.size() <= 96 && std::ranges::all_of(part, is_plain) && part.front() != '.' &&
         part.front() != '-' && part.find("..") == std::string_view::npos && part.find("--") == std::string_view::npos;
}

bool is_revision(std::string_view text) {
  return !text.empty() && text.size() <= 80 && text.front() != '.' && text.front() != '/' &&
         text.find("..") == std::string_view::npos &&
         std::ranges::all_of(text, [](char letter) { return is_plain(letter) || letter == '/' || letter == '+'; });
}

// Removes and returns the text before the first of these characters, and removes that character too.
std::string_view take_until(std::string_view& text, std::string_view ends) {
  const std::string_view taken = text.substr(0, text.find_first_of(ends));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

bool remove_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool remove_hub_address(std::string_view& text) {
  if (remove_prefix(text, hub_endpoint() + "/")) return true;
  for (const char* const scheme : {"https://", "http://", ""}) {
    for (const char* const host : {"huggingface.co", "www.huggingface.co", "hf.co"}) {
      if (remove_prefix(text, formatted("{}{}/", scheme, host))) return true;
    }
  }
  return false;
}

// `rest` is what follows OWNER/NAME/ in a page's address, such as "tree/main" or "blob/refs%2Fpr%2F1/config.json".
std::string revision_of_page(std::string_view rest) {
  const std::string_view page = take_until(rest, "/");
  if (page != "tree" && page != "blob" && page != "resolve" && page != "commit") return "main";
  std::string revision(take_until(rest, "/"));
  for (size_t i = revision.find("%2F"); i != std::string::npos; i = revision.find("%2F")) {
    revision.replace(i, 3, "/");
  }
  return revision;
}

}  // namespace

std::optional<HubName> parse_hub_name(std::string_view text) {
  text = trimmed(text);
  const bool is_page = remove_hub_address(text);
  if (is_page) text = take_until(text, "?#");
  const std::string_view owner = take_until(text, "/");
  const bool has_revision = text.find('@') != std::string_view::npos;
  const std::string_view name = take_until(text, is_page ? "/" : "@");
  HubName parsed{.repository = formatted("{}/{}", owner, name)};
  if (is_page || has_revision) parsed.revision = is_page ? revision_of_page(text) : std::string(text);
  if (is_page && (owner == "datasets" || owner == "spaces")) return std::nullopt;
  if (!is_name_part(owner) || !is_name_part(name) || !is_revision(parsed.revision)) return std::nullopt;
  return parsed;
}

}  // namespace lullwork
