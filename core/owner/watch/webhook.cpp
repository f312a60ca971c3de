#include "core/owner/watch/webhook.h"

#include <nlohmann/json.hpp>

#include "core/base/clock.h"
#include "core/base/text/plain_text.h"
#include "core/net/retry.h"
#include "core/net/web_client.h"

namespace lullwork {
namespace {

constexpr int max_webhook_attempts = 10;
constexpr double webhook_timeout_seconds = 5;
// Discord refuses more than 2,000 characters, and escaping may double them.
constexpr size_t max_sentence_bytes = 1000;

std::string sentence_for(WebhookEvent event, const ProjectStatus& status) {
  const std::string place = formatted("after round {} of {}", with_commas(status.round), with_commas(status.rounds));
  switch (event) {
    case WebhookEvent::paused:
      return formatted("{} is paused {}. {}", status.name, place, status.problem);
    case WebhookEvent::diverged:
      return formatted("{} has diverged {}. {}", status.name, place, status.problem);
    case WebhookEvent::failed:
      return formatted("The server of {} has stopped {}. {}", status.name, place, status.problem);
    case WebhookEvent::finished:
      break;
  }
  const std::string best =
      status.best ? formatted(" Its best held-out loss is {:.4f}, in round {}.", status.best->loss, status.best->round)
                  : "";
  return formatted("{} has finished after {} rounds.{}", status.name, with_commas(status.round), best);
}

std::string escaped_for_slack(std::string_view text) {
  const std::map<char, std::string> entities = {{'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}};
  std::string escaped;
  for (const char letter : text) escaped += entities.contains(letter) ? entities.at(letter) : std::string(1, letter);
  return escaped;
}

std::string escaped_for_discord(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (std::string_view("\\*_~`|<>[]#").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

// Returns the cause of a failure that may pass, or an empty text if the message was delivered.
std::string try_post(WebClient& client, const WebRequest& request) {
  const std::string receiver = Url(request.url).origin();
  try {
    const int status = client.send("POST", request, {}).status;
    if (status / 100 == 2) return "";
    const std::string cause = formatted("{} answered with HTTP status {}.", receiver, status);
    if (status != 429 && status < 500) throw Error(cause);
    return cause;
  } catch (const NetworkError& error) {
    return error.what();
  }
}

}  // namespace

std::optional<WebhookEvent> webhook_event_of(const ProjectStatus& status) {
  if (status.finished()) return WebhookEvent::finished;
  if (status.state != ProjectState::paused) return std::nullopt;
  return status.diverged ? WebhookEvent::diverged : WebhookEvent::paused;
}

std::string webhook_message(WebhookEvent event, const ProjectStatus& status) {
  const std::string sentence = plain_name(sentence_for(event, status), max_sentence_bytes);
  return to_text({{"event", name_of(event)},
                  {"project", status.name},
                  {"round", status.round},
                  {"rounds", status.rounds},
                  {"tokens", status.tokens},
                  {"loss", status.loss()},
                  {"message", sentence},
                  {"text", escaped_for_slack(sentence)},
                  {"mrkdwn", false},
                  {"content", escaped_for_discord(sentence)},
                  {"allowed_mentions", {{"parse", Json::array()}}}});
}

void post_to_webhook(const std::string& url, const std::string& message, const std::stop_token& stop) {
  WebClient client;
  const WebRequest request{.url = url,
                           .max_response_bytes = 1 << 20,
                           .idle_timeout_seconds = webhook_timeout_seconds,
                           .min_bytes_per_second = 100,
                           .body = message,
                           .content_type = "application/json"};
  for (int attempt = 1;; ++attempt) {
    const bool is_last = attempt == max_webhook_attempts || stop.stop_requested();
    const std::string cause = try_post(client, request);
    if (cause.empty()) return;
    if (is_last) throw Error(cause);
    sleep_for(backoff_seconds(attempt), stop);
  }
}

}  // namespace lullwork
