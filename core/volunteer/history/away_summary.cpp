#include "core/volunteer/history/away_summary.h"

#include <nlohmann/json.hpp>

#include "core/base/files/durable_files.h"

namespace lullwork {
namespace {

constexpr int last_seen_version = 1;
constexpr std::string_view last_seen_noun = "record of what was last seen";

LastSeen::Place place_in(const LastSeen& seen, const PublicKey& key) {
  return seen.places.contains(key) ? seen.places.at(key) : LastSeen::Place();
}

}  // namespace

LastSeen last_seen_in(const VolunteerView& view, const LastSeen& earlier) {
  LastSeen seen;
  for (const ProjectView& project : view.projects) {
    if (project.joined.practice) continue;
    const PublicKey& key = project.joined.invite.project_key;
    const int64_t rank =
        project.leaderboard && project.leaderboard->own ? project.leaderboard->own->rank : place_in(earlier, key).rank;
    seen.places[key] = {project.earned_tokens, rank, project.joined.finished};
  }
  return seen;
}

std::vector<AwayChange> changes_between(const LastSeen& before, const LastSeen& now) {
  std::vector<AwayChange> changes;
  for (const auto& [key, place] : now.places) {
    const LastSeen::Place earlier = place_in(before, key);
    const AwayChange change{key, place.tokens - earlier.tokens, earlier.rank, place.rank,
                            place.finished && !earlier.finished};
    const bool has_moved = change.rank_before > 0 && change.rank != change.rank_before;
    if (change.tokens > 0 || change.has_finished || has_moved) changes.push_back(change);
  }
  return changes;
}

std::optional<LastSeen> read_last_seen(const Path& file) {
  try {
    const Json json = parse_json_object(read_file(file), last_seen_noun);
    require_version(last_seen_noun, integer_field(json, "version"), last_seen_version);
    LastSeen seen;
    for (const Json& place : array_field(json, "projects", 10'000))
      seen.places[key_field(place, "key")] = {integer_field(place, "tokens"), integer_field(place, "rank"),
                                              bool_field(place, "finished")};
    return seen;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void write_last_seen(const Path& file, const LastSeen& seen) {
  Json projects = Json::array();
  for (const auto& [key, place] : seen.places)
    projects.push_back({{"key", key}, {"tokens", place.tokens}, {"rank", place.rank}, {"finished", place.finished}});
  write_file_durably(file, to_text({{"version", last_seen_version}, {"projects", projects}}));
}

}  // namespace lullwork
