#include "core/protocol/invite_message.h"

#include <algorithm>

#include "core/base/text/plain_text.h"
#include "core/base/text/translation.h"
#include "core/base/version.h"
#include "core/net/url.h"

namespace lullwork {

bool is_app_url(std::string_view url) {
  const auto is_plain = [](char letter) {
    return letter > ' ' && letter <= '~' && std::string_view("\"'<>\\#").find(letter) == std::string_view::npos;
  };
  const Url::Parts parts = Url::split(url);
  return parts.scheme == "https" && (!parts.authority.empty() || !parts.rest.empty()) &&
         std::ranges::all_of(url, is_plain);
}

std::string where_to_get_the_app(const About& about) { return about.app_url.empty() ? download_page() : about.app_url; }

std::string invite_message(const ProjectStatus& project, const std::string& link) {
  std::string name = plain_name(project.name, max_label_bytes);
  // The app takes the first link that it finds, so the project's name must not hold one.
  if (name.empty() || name.find("#key=") != std::string::npos) name = translate("invite", "a language model").text();
  const std::string page = where_to_get_the_app(project.about);
  return joined({translate("invite", "Help train {}. Lullwork lends it your GPU while your PC is idle.").with(name),
                 page.empty() ? translate("invite", "1. Install Lullwork. Ask me for the installer.").text()
                              : translate("invite", "1. Install Lullwork: {}").with(page),
                 translate("invite", "2. Start it, and paste this link:").text(), link},
                "\n");
}

}  // namespace lullwork
