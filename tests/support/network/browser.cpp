#include "tests/support/network/browser.h"

#include <QStandardPaths>

#include <nlohmann/json.hpp>

#include "core/base/error.h"

namespace lullwork {
namespace {

constexpr int limit_ms = 120'000;

// The DevTools protocol uses descriptors 3 and 4. The sandbox is off because it cannot start in a container.
Words arguments(const Path& profile, const std::string& accepted_key) {
  return {"-c",
          R"(exec chromium "$@" 3<&0 4>&1 </dev/null >&2)",
          "sh",
          "--headless",
          "--remote-debugging-pipe",
          "--no-sandbox",
          "--disable-gpu",
          "--disable-dev-shm-usage",
          "--no-first-run",
          "--disable-background-networking",
          "--disable-component-update",
          "--disable-extensions",
          "--disable-sync",
          "--no-proxy-server",
          "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
          "--user-data-dir=" + profile.string(),
          "--ignore-certificate-errors-spki-list=" + accepted_key,
          "about:blank"};
}

}  // namespace

bool Browser::is_installed() { return !QStandardPaths::findExecutable("chromium").isEmpty(); }

Browser::Browser(const std::string& accepted_key)
    : chromium_("/bin/sh", arguments(profile_.path(), accepted_key), {{"HOME", profile_.path().string()}}) {
  const Json tab = call("Target.createTarget", {{"url", "about:blank"}}).at("targetId");
  session_ = call("Target.attachToTarget", {{"targetId", tab}, {"flatten", true}}).at("sessionId");
  for (const char* const domain : {"Page", "Network", "Log", "Runtime"}) call(formatted("{}.enable", domain));
}

// Chromium quits, with all its processes, when the pipe closes.
Browser::~Browser() {
  chromium_.process().closeWriteChannel();
  chromium_.process().waitForFinished();
}

Json Browser::next_message() {
  QProcess& process = chromium_.process();
  while (unread_.find('\0') == std::string::npos) {
    if (process.bytesAvailable() == 0 && !process.waitForReadyRead(limit_ms))
      fail("Chromium does not answer: {}", process.readAllStandardError().toStdString());
    unread_ += process.readAllStandardOutput().toStdString();
  }
  const size_t end = unread_.find('\0');
  Json message = Json::parse(unread_.substr(0, end));
  unread_.erase(0, end + 1);
  const std::string event = message.value("method", "");
  loaded_ = loaded_ || event == "Page.loadEventFired";
  if (event == "Network.requestWillBeSent") {
    const std::string url = message.at("params").at("request").at("url");
    if (!url.starts_with("data:")) requests.push_back(url);
  }
  if (event == "Log.entryAdded" || event == "Runtime.exceptionThrown" || event == "Page.javascriptDialogOpening")
    complaints.push_back(message.dump());
  return message;
}

Json Browser::call(const std::string& method, const Json& parameters) {
  Json request = {{"id", ++calls_}, {"method", method}, {"params", parameters}};
  if (!session_.empty()) request["sessionId"] = session_;
  chromium_.process().write(QByteArray::fromStdString(request.dump() + '\0'));
  Json answer = next_message();
  while (answer.value("id", 0) != calls_) answer = next_message();
  if (!answer.contains("result")) fail("Chromium refused {}: {}", method, answer.dump());
  return answer.at("result");
}

void Browser::open(const std::string& url) {
  // A blank page comes first, because a URL that differs only after the # would not be loaded again.
  for (const std::string& next : {std::string("about:blank"), url}) {
    evaluate("0");
    loaded_ = false;
    requests.clear();
    complaints.clear();
    const Json result = call("Page.navigate", {{"url", next}});
    if (result.contains("errorText")) fail("Cannot open {}: {}", next, result.dump());
    while (!loaded_) next_message();
  }
}

void Browser::resize(int width) {
  call("Emulation.setDeviceMetricsOverride",
       {{"width", width}, {"height", 800}, {"deviceScaleFactor", 1}, {"mobile", false}});
}

Json Browser::evaluate(const std::string& expression) {
  const Json result = call("Runtime.evaluate", {{"expression", expression}, {"returnByValue", true}});
  if (result.contains("exceptionDetails")) fail("{} failed: {}", expression, result.dump());
  return result.at("result").value("value", Json());
}

std::string Browser::text_of(const std::string& selector) {
  return evaluate(formatted("document.querySelector({}).innerText", Json(selector).dump()));
}

void Browser::type(const std::string& selector, const std::string& text) {
  evaluate(formatted("document.querySelector({}).focus(); document.activeElement.select()", Json(selector).dump()));
  call("Input.insertText", {{"text", text}});
}

}  // namespace lullwork
