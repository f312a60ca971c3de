#include "core/server/site/standings.h"

#include <algorithm>
#include <span>

#include "core/base/text/text.h"
#include "core/server/site/html.h"

namespace lullwork {
namespace {

constexpr size_t unfolded_rows = 20;

struct Entry {
  std::string name;
  // HTML: a volunteer's team, or a team's size.
  std::string note;
  int64_t earned = 0;
  int64_t pending = 0;
  int64_t members = 0;
  int64_t rank = 0;
};

// Equal tokens share a rank.
std::vector<Entry> ranked(std::vector<Entry> rows) {
  std::ranges::sort(rows, [](const Entry& one, const Entry& other) {
    return std::tie(other.earned, other.pending, one.name) < std::tie(one.earned, one.pending, other.name);
  });
  for (int64_t at = 0; at < std::ssize(rows); ++at)
    rows[at].rank = at > 0 && rows[at - 1].earned == rows[at].earned ? rows[at - 1].rank : at + 1;
  return rows;
}

// Cells and rows go unclosed, as HTML allows, which spares the owner's uplink a third of a long list.
std::string table(std::string_view title, std::string_view heading, std::span<const Entry> rows) {
  std::string html = formatted(R"(<table aria-label="{}"><thead><tr><th scope="col">Rank<th scope="col">{})"
                               R"(<th scope="col">Earned<th scope="col">Pending<tbody>)",
                               title, heading);
  for (const Entry& row : rows) {
    html += formatted("\n<tr><td>{}<td>{}{}<td>{}<td>{}", with_commas(row.rank), isolated(row.name),
                      row.note.empty() ? "" : " <small>" + row.note + "</small>", with_commas(row.earned),
                      with_commas(row.pending));
  }
  return html + "</table>";
}

// A browser lays out nothing inside a closed <details>, so a long list costs little even without the script.
std::string board(std::string_view title, std::string_view heading, const std::vector<Entry>& rows) {
  if (rows.empty()) return "";
  const std::span listed = std::span(rows).first(std::min(rows.size(), max_listed));
  const size_t unfolded = std::min(listed.size(), unfolded_rows);
  std::string html = formatted(R"(<div class="board" id="{}"><h3>{} <span>{}</span></h3>)", lower_case(title), title,
                               with_commas(std::ssize(rows))) +
                     table(title, heading, listed.first(unfolded));
  if (listed.size() > unfolded) {
    html += formatted("<details><summary>{} more</summary>", with_commas(std::ssize(listed.subspan(unfolded)))) +
            table(formatted("More {}", lower_case(title)), heading, listed.subspan(unfolded)) + "</details>";
  }
  if (listed.size() < rows.size())
    html += formatted(R"(<p class="note">The first {} are listed.</p>)", with_commas(std::ssize(listed)));
  return html + "</div>";
}

}  // namespace

std::string standings_section(const std::vector<Person>& people) {
  std::vector<Entry> volunteers;
  // As in the ledger, names that differ only in the case of ASCII letters are one team.
  std::map<std::string, Entry> teams_by_name;
  for (const Person& person : people) {
    if (person.banned || (person.earned_tokens == 0 && person.pending_tokens == 0)) continue;
    volunteers.push_back({person.name, isolated(person.team), person.earned_tokens, person.pending_tokens});
    if (person.team.empty()) continue;
    Entry& team = teams_by_name.try_emplace(lower_case(person.team), Entry{person.team}).first->second;
    team.earned += person.earned_tokens;
    team.pending += person.pending_tokens;
    ++team.members;
  }
  std::vector<Entry> teams;
  for (auto& [key, team] : teams_by_name) {
    team.note = formatted("{} member{}", with_commas(team.members), team.members == 1 ? "" : "s");
    teams.push_back(std::move(team));
  }
  const std::string opening = R"(<section class="card wide" id="leaderboard"><div class="head"><h2>Leaderboard</h2>)";
  if (volunteers.empty()) return opening + R"(</div><p class="note">Nobody has trained yet.</p></section>)";
  return opening +
         R"(<input id="search" type="search" aria-label="Search the leaderboard" placeholder="Find a name or a team")"
         R"( autocomplete="off" spellcheck="false" dir="auto" hidden></div>)"
         R"(<p class="note">In tokens. Earned ones were accepted, and pending ones are being trained or checked.</p>)"
         R"(<div class="boards">)" +
         board("Volunteers", "Name", ranked(std::move(volunteers))) + board("Teams", "Team", ranked(std::move(teams))) +
         "</div></section>";
}

}  // namespace lullwork
