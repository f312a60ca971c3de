#include "core/server/site/page.h"

#include <algorithm>
#include <chrono>

#include "core/base/text/text.h"
#include "core/base/text/xml_text.h"
#include "core/crypto/base64.h"
#include "core/protocol/invite_message.h"
#include "core/server/site/assets.h"
#include "core/server/site/html.h"
#include "core/server/site/leaderboard_section.h"
#include "core/server/site/loss_chart.h"

namespace lullwork {
namespace {

std::string logo_url() { return "data:image/svg+xml;base64," + to_base64(page_logo); }

// Returns one entry of a <dl>, or nothing if the value is empty. `value` and `note` are HTML.
std::string fact(std::string_view label, const std::string& value, const std::string& note = "") {
  if (value.empty()) return "";
  return formatted("<div><dt>{}</dt><dd>{}{}</dd></div>", label, value,
                   note.empty() ? "" : " <small>" + note + "</small>");
}

// Writes 1500000 as "1.5 million".
std::string count_in_words(int64_t count) {
  if (count < 1'000'000) return with_commas(count);
  const bool billions = count >= 999'500'000;
  const double amount = static_cast<double>(count) / (billions ? 1e9 : 1e6);
  return formatted("{:.{}f} {}", amount, amount < 99.95 ? 1 : 0, billions ? "billion" : "million");
}

std::string document_head(const ProjectStatus& status) {
  const std::string summary = status.about.description.empty() ? "A language model trained by volunteers."
                                                               : xml_escaped(status.about.description);
  return formatted(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{0}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta name="description" content="{2}">
<meta property="og:title" content="{1}">
<meta property="og:description" content="{2}">
{5}
<title>{1} · Lullwork</title>
<link rel="icon" href="{3}">
<style>{4}</style></head>
)",
                   content_security_policy(), xml_escaped(status.name), summary, logo_url(), page_style,
                   page_generator_tag);
}

std::string state_in_words(ProjectState state) {
  switch (state) {
    case ProjectState::not_started:
      return "Not started";
    case ProjectState::paused:
      return "Paused";
    case ProjectState::finished:
      return "Finished";
    case ProjectState::stopped:
      return "Not running";
    case ProjectState::training:
    case ProjectState::unknown:
      break;
  }
  return "Training";
}

std::string rough_duration(double seconds) {
  if (seconds < 90) return "a minute";
  if (seconds < 5400) return formatted("{:.0f} minutes", seconds / 60);
  return seconds < 48 * 3600 ? formatted("{:.0f} hours", seconds / 3600) : formatted("{:.0f} days", seconds / 86'400);
}

std::string time_left_note(const ProjectStatus& status) {
  if (status.state != ProjectState::training || !status.costs.round_measured) return "";
  return formatted(", and about {} to go", rough_duration(status.seconds_left()));
}

std::string banner(const ProjectStatus& status, const std::string& icon) {
  const std::string picture =
      icon.empty() ? ""
                   : formatted(R"(<img id="icon" src="data:image/png;base64,{}" alt="" width="64" height="64">)",
                               to_base64(icon));
  const int64_t percent =
      status.finished() ? 100 : std::min<int64_t>(99, 100 * status.round / std::max<int64_t>(1, status.rounds));
  return formatted(R"(<header><div class="column">
<p class="brand"><img src="{}" alt="" width="32" height="32">Lullwork <span class="state {}">{}</span></p>
<h1>{}{}</h1><p class="lead">{}</p>
<p class="done"><strong>{}%</strong> {} of {} rounds done{}</p>
<progress aria-label="Progress" max="100" value="{}"></progress></div></header>
)",
                   logo_url(), name_of(status.state), state_in_words(status.state), picture, isolated_html(status.name),
                   status.rollouts && !status.rollouts->trains
                       ? "A data set, written by a language model on volunteers' idle GPUs."
                       : "A language model, trained by volunteers on their idle GPUs.",
                   percent, with_commas(status.round), with_commas(status.rounds), time_left_note(status), percent);
}

std::string loss_fact(const ProjectStatus& status) {
  if (status.withheld) return "";
  const std::optional<double> loss = status.loss();
  return fact("Loss (lower is better)", loss ? formatted("{:.3f}", *loss) : "Not measured",
              loss ? formatted("from {:.3f}", status.curve.front().loss) : "");
}

std::string rollout_facts(const RolloutStatus& rollouts) {
  const auto percent = [](double share) { return formatted("{:.1f}%", 100 * share); };
  const std::optional<double> first = rollouts.first_accuracy();
  return fact(rollouts.trains ? "Right answers in the test" : "Right answers",
              rollouts.accuracy ? percent(*rollouts.accuracy) : "", first ? "from " + percent(*first) : "") +
         fact("Score of an answer", rollouts.reward ? formatted("{:.3f}", *rollouts.reward) : "", "on average") +
         fact("Answers", count_in_words(rollouts.answers),
              rollouts.answer_tokens ? formatted("of {:.0f} tokens on average", *rollouts.answer_tokens) : "");
}

std::string key_figures(const ProjectStatus& status, const std::vector<VolunteerRecord>& volunteers) {
  const int64_t working = std::ranges::count_if(volunteers, &VolunteerRecord::at_work);
  return R"(<dl class="figures wide">)" +
         fact(status.rollouts ? "Text written" : "Text trained", count_in_words(status.tokens),
              "of " + count_in_words(status.target_tokens) + " tokens") +
         (status.rollouts ? rollout_facts(*status.rollouts) : loss_fact(status)) +
         fact("Volunteers", with_commas(status.volunteers), with_commas(working) + " at work now") +
         fact("Model", count_in_words(status.parameters), "weights") + "</dl>\n" +
         R"(<p class="note wide">A token is a word or a piece of one. Weights are the numbers that training adjusts. )"
         "In each round, the volunteers train on some text, and their work is joined into one better model.</p>\n";
}

std::string card(std::string_view id, std::string_view title, const std::string& content) {
  return formatted("<section class=\"card\" id=\"{}\"><h2>{}</h2>{}</section>\n", id, title, content);
}

std::string learning_card(const ProjectStatus& status) {
  if (status.rollouts) {
    if (!status.rollouts->trains) return "";
    const std::string chart = accuracy_chart(*status.rollouts, status.rounds);
    const char* const note =
        chart.empty() ? "The curve starts once the accuracy has been measured."
                      : "The share of right answers to prompts that the model never trains on, in per cent, by round.";
    return card("learning", "Learning", formatted(R"(<p class="note">{}</p>{})", note, chart));
  }
  const std::string chart = loss_chart(status);
  std::string note =
      "The loss says how badly the model guesses text that it has never seen. This is the loss after each round, and "
      "lower is better.";
  if (chart.empty()) note = "The curve starts once the loss has been measured.";
  if (status.diverged)
    note = "Training has diverged: the model has got much worse, and its owner has to go back to an earlier round.";
  return card("learning", "Learning", R"(<p class="note">)" + note + "</p>" + chart);
}

std::string quoted_sample(std::string_view caption, const std::string& sample) {
  if (sample.empty()) return "";
  return formatted(R"(<p class="note">{}</p><blockquote dir="auto" tabindex="0">{}</blockquote>)", caption,
                   xml_escaped(sample));
}

std::string news_and_community(const About& about) {
  std::string html;
  if (!about.news.empty())
    html += R"(<h3>News</h3><p class="prose" id="news" dir="auto">)" + xml_escaped(about.news) + "</p>";
  if (!about.community_url.empty())
    html += formatted(R"(<p><a id="community" href="{}" rel="noreferrer">Meet the project's community</a></p>)",
                      xml_escaped(about.community_url));
  return html;
}

std::string sample_card(const ProjectStatus& status) {
  return card(
      "sample", "What it writes",
      status.sample.empty()
          ? R"(<p class="note">The model has not written anything yet.</p>)"
          : quoted_sample("The model wrote this before the training:", status.finished() ? status.first_sample : "") +
                quoted_sample("The model wrote this recently, and nobody has edited it:", status.sample));
}

std::string about_card(const ProjectStatus& status) {
  const std::string& description = status.about.description;
  return card("about", "About",
              (description.empty() ? "" : R"(<p class="prose" dir="auto">)" + xml_escaped(description) + "</p>") +
                  R"(<dl class="facts">)" + fact("Owner", isolated_html(status.about.owner)) +
                  fact("Licence", isolated_html(status.about.licence)) +
                  fact("Pieces of work accepted", with_commas(status.accepted)) + "</dl>" +
                  news_and_community(status.about));
}

std::string cost_facts(const ProjectStatus& status) {
  const Costs& estimate = status.costs;
  return R"(<h3>What it asks of your PC, roughly</h3><dl class="facts">)" +
         fact("GPU memory", as_size(estimate.gpu_memory_bytes)) + fact("Disk", as_size(estimate.disk_bytes)) +
         fact("First download", as_size(estimate.first_download_bytes)) +
         fact("Traffic", as_size(estimate.bytes_per_hour) + " an hour",
              as_size(status.traffic_left()) + " until the end") +
         "</dl>";
}

// A visitor's own invite is in the address bar, after the # that no server sees. The script shows it in the steps.
std::string join_card(const ProjectStatus& status, const PageData& data) {
  if (status.finished())
    return card("join", "Join", "<p>This project is finished. Thank you to all who trained it.</p>");
  const bool shows_link = !data.link.empty() && !(data.served && status.invite_only);
  std::string html;
  if (!shows_link) {
    html =
        formatted(R"(<p id="ask">{}Ask its owner for an invite link.</p>)",
                  status.invite_only ? "This project is by invitation. " : "To join this project, you need its link. ");
  }
  if (status.state == ProjectState::paused) html += "<p>The project is paused. Work comes when it resumes.</p>";
  const std::string app_url = where_to_get_the_app(status.about);
  const std::string app = app_url.empty()
                              ? "Ask the project's owner for the installer of Lullwork, an app that"
                              : formatted(R"(<a id="get" href="{}" rel="noreferrer">Install Lullwork</a>, an app that)",
                                          xml_escaped(app_url));
  html += formatted(
      R"(<div id="steps" data-link="{}"{}><p>{} trains only while your PC is idle. )"
      R"(Paste this link into it<span id="launch" hidden>, or <a id="open">open it there</a></span>.</p><div class="link"><code id="link">{}</code>)"
      R"(<button id="copy" type="button" aria-live="polite" hidden>Copy</button></div>)"
      R"(<p class="note">On a PC without a desktop, run <code>lullwork donate 'LINK'</code></p></div>)",
      data.served ? xml_escaped(data.link) : "", shows_link ? "" : " hidden", app,
      shows_link ? xml_escaped(data.link) : "");
  return card("join", "Join", html + cost_facts(status));
}

std::string footer(int64_t unix_seconds) {
  const std::chrono::sys_seconds time{std::chrono::seconds(unix_seconds)};
  const std::chrono::year_month_day day(std::chrono::floor<std::chrono::days>(time));
  return formatted(R"(<footer class="column">As of {}-{:02}-{:02} {:02}:{:02} UTC. )"
                   "Volunteers choose their own names.</footer>\n",
                   static_cast<int>(day.year()), static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day()),
                   unix_seconds / 3600 % 24, unix_seconds / 60 % 60);
}

}  // namespace

const std::string& content_security_policy() {
  static const std::string policy = formatted(
      "default-src 'none'; style-src 'sha256-{}'; script-src 'sha256-{}'; img-src data:; base-uri 'none'; "
      "form-action 'none'; require-trusted-types-for 'script'",
      sha256_in_base64(page_style), sha256_in_base64(page_script));
  return policy;
}

std::string render_page(const PageData& data) {
  const ProjectStatus status = public_part_of(data.status);
  const std::string model = status.withheld ? "" : learning_card(status) + sample_card(status);
  return document_head(status) + "<body>" + banner(status, data.icon) + R"(<main class="column">)" +
         key_figures(status, data.volunteers) + about_card(status) + join_card(status, data) + model +
         leaderboard_section(data.volunteers) + "</main>\n" + footer(data.unix_seconds) +
         formatted("<script>{}</script></body></html>\n", page_script);
}

}  // namespace lullwork
