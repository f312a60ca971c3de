// A headless Chromium with one tab, driven by its DevTools protocol. It can reach nothing but files and 127.0.0.1.
#pragma once

#include "tests/support/programs.h"

namespace lullwork {

class Browser {
 public:
  static bool is_installed();
  // It accepts a self-made certificate with this key: the Base64 of the SHA-256 of its SubjectPublicKeyInfo.
  explicit Browser(const std::string& accepted_key);
  ~Browser();
  Browser(const Browser&) = delete;
  Browser& operator=(const Browser&) = delete;

  // Returns once the page has loaded.
  void open(const std::string& url);
  void resize(int width);
  // The value of a JavaScript expression, whatever the page's policy allows.
  Json evaluate(const std::string& expression);
  // As it is shown.
  std::string text_of(const std::string& selector);
  // Replaces what the field holds.
  void type(const std::string& selector, const std::string& text);
  Json call(const std::string& method, const Json& parameters = Json::object());

  // Both since the page was opened. Complaints are breaches of its policy, errors and dialogs.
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
