#include "core/hub/hub_settings.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/process/environment.h"

namespace lullwork {
namespace {

constexpr int64_t max_token_bytes = 8192;

bool is_on(const std::string& value) {
  const std::string lower = lower_case(value);
  return lower == "1" || lower == "on" || lower == "yes" || lower == "true";
}

Path home_folder() {
  std::string home = first_environment_variable({"HOME", "USERPROFILE"});
  if (home.empty()) fail("HOME is not set, so there is no usual place for models. Name one in XDG_CACHE_HOME.");
  return home;
}

Path path_or(const std::string& value, Path (*fallback)()) {
  if (value.empty()) return fallback();
  return std::filesystem::absolute(value.starts_with("~/") ? home_folder() / value.substr(2) : Path(value));
}

Path cache_folder() {
  return path_or(first_environment_variable({"XDG_CACHE_HOME"}), [] { return home_folder() / ".cache"; });
}

Path hugging_face_home() {
  return path_or(first_environment_variable({"HF_HOME"}), [] { return cache_folder() / "huggingface"; });
}

}  // namespace

std::string hub_endpoint() {
  const std::string endpoint = first_environment_variable({"HF_ENDPOINT"});
  return endpoint.empty() ? "https://huggingface.co" : std::string(trimmed(endpoint, "/"));
}

std::string hub_token() {
  if (is_on(first_environment_variable({"HF_HUB_DISABLE_IMPLICIT_TOKEN"}))) return {};
  std::string token = first_environment_variable({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"});
  std::string source = "HF_TOKEN";
  if (token.empty()) {
    const Path file =
        path_or(first_environment_variable({"HF_TOKEN_PATH"}), [] { return hugging_face_home() / "token"; });
    if (size_or_zero(file) == 0) return {};
    token = trimmed(read_file(file), " \t\r\n\xEF\xBB\xBF");
    source = file.string();
  }
  // The token becomes part of an HTTP header, so it must hold no spaces or control characters.
  const bool visible = std::ranges::all_of(token, [](char letter) { return letter > ' ' && letter <= '~'; });
  if (!visible || std::ssize(token) > max_token_bytes) {
    fail("{} does not hold a token, which is one word of ASCII. Copy it again, or run `hf auth login`.", source);
  }
  return token;
}

bool hub_is_offline() { return is_on(first_environment_variable({"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"})); }

Path hugging_face_cache() {
  return path_or(first_environment_variable({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}),
                 [] { return hugging_face_home() / "hub"; });
}

Path own_model_cache() { return cache_folder() / "lullwork" / "models"; }

}  // namespace lullwork
