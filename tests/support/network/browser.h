// A Browser is a headless Chromium with one tab, which a test drives through the DevTools protocol. It can reach only
// local files and 127.0.0.1.
#pragma once

#include <nlohmann/json.hpp>

#include "tests/support/programs.h"

namespace lullwork {

class Browser {
 public:
  static bool is_installed();
  // The browser accepts a self-signed certificate with this key, given as the Base64 of the SHA-256 of its
  // SubjectPublicKeyInfo.
  explicit Browser(const std::string& accepted_key);
  ~Browser();
  Browser(const Browser&) = delete;
  Browser& operator=(const Browser&) = delete;

  // Returns once the page has loaded.
  void open(const std::string& url);
  void resize(int width);
  // Returns the value of a JavaScript expression. The page's content security policy does not apply to it.
  Json evaluate(const std::string& expression);
  // Returns the element's text as the browser renders it.
  std::string text_of(const std::string& selector);
  // Replaces the text in an input field.
  void type(const std::string& selector, const std::string& text);
  Json call(const std::string& method, const Json& parameters = Json::object());

  // These list what has happened since the page was opened. Complaints are policy violations, errors and dialogs.
  std::vector<std::string> requests;
  std::vector<std::string> complaints;

 private:
  Json next_message();

  ScratchFolder profile_;
  Running chromium_;
  std::string unread_;
  std::string session_;
  int calls_ = 0;
  bool loaded_ = false;
};

}  // namespace lullwork
