#include "core/protocol/messages/volunteer_messages.h"

#include <nlohmann/json.hpp>

#include "core/base/text/plain_text.h"
#include "core/protocol/invite.h"
#include "core/protocol/messages/payloads.h"

namespace lullwork {
namespace {

std::string name_field(const Json& json, const char* key) { return clean_name(text_field(json, key, max_name_bytes)); }

Json leaderboard_entry_to_json(const LeaderboardEntry& entry) {
  return {{"rank", entry.rank}, {"name", entry.name}, {"team", entry.team}, {"tokens", entry.tokens}};
}

LeaderboardEntry leaderboard_entry_from_json(const Json& json) {
  return {integer_field(json, "rank", 1), name_field(json, "name"), name_field(json, "team"),
          integer_field(json, "tokens")};
}

Json leaderboard_entries_to_json(const std::vector<LeaderboardEntry>& entries) {
  Json json = Json::array();
  for (const LeaderboardEntry& entry : entries) json.push_back(leaderboard_entry_to_json(entry));
  return json;
}

std::vector<LeaderboardEntry> leaderboard_entries_field(const Json& json, const char* key) {
  std::vector<LeaderboardEntry> entries;
  for (const Json& entry : array_field(json, key, leaderboard_size))
    entries.push_back(leaderboard_entry_from_json(entry));
  return entries;
}

}  // namespace

std::string clean_name(std::string_view text) { return plain_name(text, max_name_bytes); }

std::string shown_name(const std::string& name, const PublicKey& volunteer_key) {
  return name.empty() ? volunteer_key.hex().substr(0, 8) : name;
}

std::string sign(const SigningKey& volunteer, const PublicKey& project, const Profile& profile) {
  return sign_envelope(
      volunteer, "profile", project,
      {{"name", clean_name(profile.name)}, {"team", clean_name(profile.team)}, {"revision", profile.revision}});
}

FromVolunteer<Profile> open_profile(std::string_view envelope, const PublicKey& project) {
  const auto [signer, json] = open_envelope(envelope, "profile", project);
  return {signer, {name_field(json, "name"), name_field(json, "team"), integer_field(json, "revision", 1)}};
}

std::string encode_answer(const ProfileAnswer& answer) {
  return versioned_text({{"current", answer.current}, {"revision", answer.revision}});
}

ProfileAnswer decode_profile_answer(std::string_view body) {
  const Json json = parse_versioned(body, "answer to a profile");
  return {bool_field(json, "current"), integer_field(json, "revision")};
}

std::string sign(const SigningKey& volunteer, const PublicKey& project, const Join& join) {
  return sign_envelope(volunteer, "join", project, {{"invite", join.secret}});
}

FromVolunteer<Join> open_join(std::string_view envelope, const PublicKey& project) {
  const auto [signer, json] = open_envelope(envelope, "join", project);
  return {signer, {hex_field(json, "invite", invite_secret_bytes)}};
}

std::string encode_joined() { return versioned_text(Json::object()); }

void decode_joined(std::string_view body) { parse_versioned(body, "answer to an invite"); }

std::string sign(const SigningKey& project, const Leaderboard& leaderboard) {
  return sign_envelope(
      project, "leaderboard", project.public_key(),
      {{"volunteers", leaderboard.volunteers},
       {"teams", leaderboard.teams},
       {"top_volunteers", leaderboard_entries_to_json(leaderboard.top_volunteers)},
       {"top_teams", leaderboard_entries_to_json(leaderboard.top_teams)},
       {"own", leaderboard.own ? leaderboard_entry_to_json(*leaderboard.own) : Json()},
       {"own_team", leaderboard.own_team ? leaderboard_entry_to_json(*leaderboard.own_team) : Json()}});
}

Leaderboard open_leaderboard(std::string_view envelope, const PublicKey& project) {
  const Json json = open_from_project(envelope, "leaderboard", project);
  Leaderboard leaderboard{integer_field(json, "volunteers"), integer_field(json, "teams"),
                          leaderboard_entries_field(json, "top_volunteers"),
                          leaderboard_entries_field(json, "top_teams")};
  if (has_field(json, "own")) leaderboard.own = leaderboard_entry_from_json(object_field(json, "own"));
  if (has_field(json, "own_team")) leaderboard.own_team = leaderboard_entry_from_json(object_field(json, "own_team"));
  return leaderboard;
}

}  // namespace lullwork
