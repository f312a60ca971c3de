#include "core/server/site/page.h"

#include <algorithm>
#include <chrono>

#include "core/base/text/text.h"
#include "core/server/site/assets.h"
#include "core/server/site/html.h"
#include "core/server/site/loss_chart.h"
#include "core/server/site/standings.h"
#include "core/crypto/base64.h"
#include "core/protocol/invite_message.h"

namespace lullwork {
namespace {

std::string logo_url() { return "data:image/svg+xml;base64," + to_base64(page_logo); }

// `value` and `note` are HTML.
std::string fact(std::string_view label, const std::string& value, const std::string& note = "") {
  if (value.empty()) return "";
  return formatted("<div><dt>{}</dt><dd>{}{}</dd></div>", label, value,
                   note.empty() ? "" : " <small>" + note + "</small>");
}

// 1500000 -> "1.5 million"
std::string in_words(int64_t count) {
  if (count < 1'000'000) return with_commas(count);
  const bool billions = count >= 999'500'000;
  const double amount = static_cast<double>(count) / (billions ? 1e9 : 1e6);
  return formatted("{:.{}f} {}", amount, amount < 99.95 ? 1 : 0, billions ? "billion" : "million");
}

std::string document_head(const ProjectStatus& status) {
  const std::string summary =
      status.about.description.empty() ? "A language model trained by volunteers." : escaped(status.about.description);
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
                   page_policy(), escaped(status.name), summary, logo_url(), page_style, page_mark);
}

std::string state_in_words(const ProjectStatus& status) {
  if (status.finished()) return "Finished";
  if (status.state == "paused") return "Paused";
  if (status.state == "stopped") return "Not running";
  return status.state == "new" ? "Not started" : "Training";
}

std::string banner(const ProjectStatus& status) {
  const int64_t percent =
      status.finished() ? 100 : std::min<int64_t>(99, 100 * status.round / std::max<int64_t>(1, status.rounds));
  return formatted(R"(<header><div class="column">
<p class="brand"><img src="{}" alt="" width="32" height="32">Lullwork <span class="state {}">{}</span></p>
<h1>{}</h1><p class="lead">A language model, trained by volunteers on their idle GPUs.</p>
<p class="done"><strong>{}%</strong> {} of {} rounds</p>
<progress aria-label="Progress" max="100" value="{}"></progress></div></header>
)",
                   logo_url(), escaped(status.state), state_in_words(status), isolated(status.name), percent,
                   with_commas(status.round), with_commas(status.rounds), percent);
}

std::string loss_fact(const ProjectStatus& status) {
  if (status.withheld) return "";
  const std::optional<double> loss = status.loss();
  return fact("Held-out loss", loss ? formatted("{:.3f}", *loss) : "None",
              loss ? formatted("from {:.3f}", status.curve.front().loss) : "");
}

std::string figures(const ProjectStatus& status, const std::vector<Person>& people) {
  const int64_t working = std::ranges::count_if(people, &Person::at_work);
  return R"(<dl class="figures wide">)" +
         fact("Tokens trained", in_words(status.tokens), "of " + in_words(status.target_tokens)) + loss_fact(status) +
         fact("Volunteers", with_commas(status.volunteers), with_commas(working) + " at work now") +
         fact("Model", in_words(status.parameters), "weights") + "</dl>\n";
}

std::string card(std::string_view id, std::string_view title, const std::string& content) {
  return formatted("<section class=\"card\" id=\"{}\"><h2>{}</h2>{}</section>\n", id, title, content);
}

std::string learning(const ProjectStatus& status) {
  const std::string chart = loss_chart(status);
  std::string note = "The loss on text that the model never trains on, by round. Lower is better.";
  if (chart.empty()) note = "The curve starts once the loss has been measured.";
  if (status.diverged) note = "Training has diverged: the loss has risen far above its best, or is not finite.";
  return card("learning", "Learning", R"(<p class="note">)" + note + "</p>" + chart);
}

std::string sample(const ProjectStatus& status) {
  return card("sample", "What it writes",
              status.sample.empty()
                  ? R"(<p class="note">Nothing yet.</p>)"
                  : R"(<p class="note">A recent sample, unedited.</p><blockquote dir="auto" tabindex="0">)" +
                        escaped(status.sample) + "</blockquote>");
}

std::string about(const ProjectStatus& status) {
  const std::string& description = status.about.description;
  return card("about", "About",
              (description.empty() ? "" : R"(<p class="prose" dir="auto">)" + escaped(description) + "</p>") +
                  R"(<dl class="facts">)" + fact("Owner", isolated(status.about.owner)) +
                  fact("Licence", isolated(status.about.licence)) + fact("Method", isolated(status.method)) +
                  fact("Units accepted", with_commas(status.accepted)) + "</dl>");
}

std::string costs(const Costs& estimate) {
  return R"(<h3>What it takes, roughly</h3><dl class="facts">)" +
         fact("GPU memory", as_size(estimate.gpu_memory_bytes)) + fact("Disk", as_size(estimate.disk_bytes)) +
         fact("First download", as_size(estimate.first_download_bytes)) +
         fact("Traffic", as_size(estimate.bytes_per_hour) + " an hour") + "</dl>";
}

// A visitor's own invite is in the address bar, after the # that no server sees. The script shows it in the steps.
std::string joining(const ProjectStatus& status, const PageFacts& facts) {
  if (status.finished())
    return card("join", "Join", "<p>This project is finished. Thank you to all who trained it.</p>");
  const bool open = !facts.link.empty() && !(facts.served && status.invite_only);
  std::string html;
  if (!open) {
    html =
        formatted(R"(<p id="ask">{}Ask its owner for an invite link.</p>)",
                  status.invite_only ? "This project is by invitation. " : "To join this project, you need its link. ");
  }
  if (status.state == "paused") html += "<p>The project is paused. Work comes when it resumes.</p>";
  const std::string page = where_to_get_the_app(status.about);
  const std::string app =
      page.empty()
          ? "Lullwork"
          : formatted(R"(<a id="get" href="{}" rel="noreferrer">Install Lullwork</a>, an app that)", escaped(page));
  html += formatted(
      R"(<div id="steps" data-link="{}"{}><p>{} trains only while your PC is idle. )"
      R"(Paste this link into it<span id="launch" hidden>, or <a id="open">open it there</a></span>.</p><div class="link"><code id="link">{}</code>)"
      R"(<button id="copy" type="button" aria-live="polite" hidden>Copy</button></div>)"
      R"(<p class="note">Without a window: <code>lullwork donate 'LINK'</code></p></div>)",
      facts.served ? escaped(facts.link) : "", open ? "" : " hidden", app, open ? escaped(facts.link) : "");
  return card("join", "Join", html + costs(status.costs));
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

const std::string& page_policy() {
  static const std::string policy = formatted(
      "default-src 'none'; style-src 'sha256-{}'; script-src 'sha256-{}'; img-src data:; base-uri 'none'; "
      "form-action 'none'; require-trusted-types-for 'script'",
      sha256_in_base64(page_style), sha256_in_base64(page_script));
  return policy;
}

std::string render_page(const PageFacts& facts) {
  const ProjectStatus status = public_part_of(facts.status);
  const std::string model = status.withheld ? "" : learning(status) + sample(status);
  return document_head(status) + "<body>" + banner(status) + R"(<main class="column">)" +
         figures(status, facts.people) + about(status) + joining(status, facts) + model +
         standings_section(facts.people) + "</main>\n" + footer(facts.unix_seconds) +
         formatted("<script>{}</script></body></html>\n", page_script);
}

}  // namespace lullwork
