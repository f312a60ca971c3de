// This file reads the proxy that the user has set by hand in KDE's or GNOME's settings.
#include <algorithm>

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/process/child_process.h"
#include "core/base/text/url_text.h"
#include "core/platform/desktop_proxy.h"
#include "core/platform/linux/system_files.h"

namespace lullwork {
namespace {

using ProxySettings = std::map<std::string, std::string>;

constexpr double gsettings_timeout_seconds = 3;

std::string kde_proxy() {
  constexpr std::string_view manual = "1";
  ProxySettings settings = read_ini_group(user_settings_folder() / "kioslaverc", "Proxy Settings");
  if (settings["ProxyType"] != manual) return "";
  for (const auto& [key, scheme] : {std::pair{"httpsProxy", "http"}, std::pair{"socksProxy", "socks5h"}}) {
    // KDE writes "http://host port".
    const std::string_view value = settings[key];
    const size_t space = std::min(value.find(' '), value.size());
    std::string url = proxy_url(scheme, value.substr(0, space), trimmed(value.substr(space)));
    if (!url.empty()) return url;
  }
  return "";
}

std::string unquoted(std::string_view value) {
  if (value.size() < 2 || (value[0] != '\'' && value[0] != '"')) return std::string(value);
  std::string text;
  for (size_t i = 1; i + 1 < value.size(); ++i) text += value[i] == '\\' ? value[++i] : value[i];
  return text;
}

// The keys are what follows the schema's name in the output of gsettings, such as " mode" and ".https host".
ProxySettings gnome_settings() {
  const std::string schema = "org.gnome.system.proxy";
  ChildProcess gsettings({"/usr/bin/env", {"gsettings", "list-recursively", schema}, {{"LC_ALL", "C.UTF-8"}}, true});
  ProxySettings settings;
  const Stopwatch waited;
  while (const std::optional<std::string> line = gsettings.read_line(gsettings_timeout_seconds - waited.seconds())) {
    const size_t key_end = line->find(' ', line->find(' ') + 1);
    if (!line->starts_with(schema) || key_end == std::string::npos) continue;
    settings[line->substr(schema.size(), key_end - schema.size())] = unquoted(line->substr(key_end + 1));
  }
  return settings;
}

std::string gnome_proxy() {
  ProxySettings settings = gnome_settings();
  if (settings[" mode"] != "manual") return "";
  std::string login;
  if (settings[".http use-authentication"] == "true") {
    login = formatted("{}:{}@", url_escaped(settings[".http authentication-user"]),
                      url_escaped(settings[".http authentication-password"]));
  }
  // The login belongs to the HTTP proxy, and must not go to another host.
  const bool same_host = settings[".https host"] == settings[".http host"];
  for (const std::string& url :
       {proxy_url("http", settings[".https host"], settings[".https port"], same_host ? login : ""),
        proxy_url("http", settings[".http host"], settings[".http port"], login),
        proxy_url("socks5h", settings[".socks host"], settings[".socks port"])}) {
    if (!url.empty()) return url;
  }
  return "";
}

}  // namespace

std::string desktop_proxy() {
  try {
    const bool kde = environment_variable("XDG_CURRENT_DESKTOP").find("KDE") != std::string::npos;
    return kde ? kde_proxy() : gnome_proxy();
  } catch (const Error&) {
    // If the settings cannot be found, no proxy is used.
    return "";
  }
}

}  // namespace lullwork
