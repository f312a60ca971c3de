#include "core/server/site/leaderboard_section.h"

#include <algorithm>
#include <map>
#include <span>
#include <tuple>

#include "core/base/text/text.h"
#include "core/server/site/html.h"

namespace lullwork {
namespace {

// The rows beyond these are collapsed until the visitor asks for more.
constexpr size_t max_visible_rows = 20;

struct LeaderboardRow {
  std::string name;
  // The note is HTML, and gives a volunteer's team or a team's size.
  std::string note;
  int64_t earned = 0;
  int64_t pending = 0;
  int64_t members = 0;
  int64_t rank = 0;
};

// Rows with equal earned tokens share a rank.
std::vector<LeaderboardRow> ranked(std::vector<LeaderboardRow> rows) {
  std::ranges::sort(rows, [](const LeaderboardRow& one, const LeaderboardRow& other) {
    return std::tie(other.earned, other.pending, one.name) < std::tie(one.earned, one.pending, other.name);
  });
  for (int64_t i = 0; i < std::ssize(rows); ++i)
    rows[i].rank = i > 0 && rows[i - 1].earned == rows[i].earned ? rows[i - 1].rank : i + 1;
  return rows;
}

// Cells and rows have no end tags, as HTML allows. That makes a long list a third smaller to send.
std::string ranking_table(std::string_view title, std::string_view heading, std::span<const LeaderboardRow> rows) {
  std::string html = formatted(R"(<table aria-label="{}"><thead><tr><th scope="col">Rank<th scope="col">{})"
                               R"(<th scope="col">Trained<th scope="col">Pending<tbody>)",
                               title, heading);
  for (const LeaderboardRow& row : rows) {
    html += formatted("\n<tr><td>{}<td>{}{}<td>{}<td>{}", with_commas(row.rank), isolated_html(row.name),
                      row.note.empty() ? "" : " <small>" + row.note + "</small>", with_commas(row.earned),
                      with_commas(row.pending));
  }
  return html + "</table>";
}

// A browser lays out nothing inside a closed <details>, so a long list costs little even without the script.
std::string ranking_board(std::string_view title, std::string_view heading, const std::vector<LeaderboardRow>& rows) {
  if (rows.empty()) return "";
  const std::span listed = std::span(rows).first(std::min(rows.size(), max_leaderboard_rows));
  const size_t visible = std::min(listed.size(), max_visible_rows);
  std::string html = formatted(R"(<div class="board" id="{}"><h3>{} <span>{}</span></h3>)", lower_case(title), title,
                               with_commas(std::ssize(rows))) +
                     ranking_table(title, heading, listed.first(visible));
  if (listed.size() > visible) {
    html += formatted("<details><summary>{} more</summary>", with_commas(std::ssize(listed.subspan(visible)))) +
            ranking_table(formatted("More {}", lower_case(title)), heading, listed.subspan(visible)) + "</details>";
  }
  if (listed.size() < rows.size())
    html += formatted(R"(<p class="note">The first {} are listed.</p>)", with_commas(std::ssize(listed)));
  return html + "</div>";
}

}  // namespace

std::string leaderboard_section(const std::vector<VolunteerRecord>& volunteers) {
  std::vector<LeaderboardRow> rows;
  // As in the ledger, names that differ only in the case of ASCII letters are one team.
  std::map<std::string, LeaderboardRow> teams_by_name;
  for (const VolunteerRecord& volunteer : volunteers) {
    if (volunteer.banned || (volunteer.earned_tokens == 0 && volunteer.pending_tokens == 0)) continue;
    rows.push_back({volunteer.name, isolated_html(volunteer.team), volunteer.earned_tokens, volunteer.pending_tokens});
    if (volunteer.team.empty()) continue;
    LeaderboardRow& team =
        teams_by_name.try_emplace(lower_case(volunteer.team), LeaderboardRow{volunteer.team}).first->second;
    team.earned += volunteer.earned_tokens;
    team.pending += volunteer.pending_tokens;
    ++team.members;
  }
  std::vector<LeaderboardRow> teams;
  for (auto& [key, team] : teams_by_name) {
    team.note = formatted("{} member{}", with_commas(team.members), team.members == 1 ? "" : "s");
    teams.push_back(std::move(team));
  }
  const std::string opening = R"(<section class="card wide" id="leaderboard"><div class="head"><h2>Leaderboard</h2>)";
  if (rows.empty()) return opening + R"(</div><p class="note">Nobody has trained yet.</p></section>)";
  return opening +
         R"(<input id="search" type="search" aria-label="Search the leaderboard" placeholder="Find a name or a team")"
         R"( autocomplete="off" spellcheck="false" dir="auto" hidden></div>)"
         R"(<p class="note">The numbers count tokens of text. Pending ones are still being trained or checked.</p>)"
         R"(<div class="boards">)" +
         ranking_board("Volunteers", "Name", ranked(std::move(rows))) +
         ranking_board("Teams", "Team", ranked(std::move(teams))) + "</div></section>";
}

}  // namespace lullwork
