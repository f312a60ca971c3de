#include "core/protocol/messages/people_messages.h"

#include <nlohmann/json.hpp>

#include "core/base/text/plain_text.h"
#include "core/protocol/invite.h"
#include "core/protocol/messages/payloads.h"

namespace lullwork {
namespace {

std::string name_field(const Json& json, const char* key) { return clean_name(text_field(json, key, max_name_bytes)); }

Json place_to_json(const Place& place) {
  return {{"rank", place.rank}, {"name", place.name}, {"team", place.team}, {"tokens", place.tokens}};
}

Place place_from_json(const Json& json) {
  return {integer_field(json, "rank", 1), name_field(json, "name"), name_field(json, "team"),
          integer_field(json, "tokens")};
}

Json places_to_json(const std::vector<Place>& places) {
  Json json = Json::array();
  for (const Place& place : places) json.push_back(place_to_json(place));
  return json;
}

std::vector<Place> places_field(const Json& json, const char* key) {
  std::vector<Place> places;
  for (const Json& place : array_field(json, key, leaderboard_places)) places.push_back(place_from_json(place));
  return places;
}

}  // namespace

std::string clean_name(std::string_view text) { return plain_name(text, max_name_bytes); }

std::string shown_name(const std::string& name, const std::string& volunteer_key) {
  return name.empty() ? volunteer_key.substr(0, 8) : name;
}

std::string sign(const SigningKey& volunteer, const std::string& project, const Profile& profile) {
  return seal(volunteer, "profile", project,
              {{"name", clean_name(profile.name)}, {"team", clean_name(profile.team)}, {"revision", profile.revision}});
}

FromVolunteer<Profile> open_profile(std::string_view envelope, const std::string& project) {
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

std::string sign(const SigningKey& volunteer, const std::string& project, const Join& join) {
  return seal(volunteer, "join", project, {{"invite", join.secret}});
}

FromVolunteer<Join> open_join(std::string_view envelope, const std::string& project) {
  const auto [signer, json] = open_envelope(envelope, "join", project);
  return {signer, {hex_field(json, "invite", invite_secret_bytes)}};
}

std::string encode_joined() { return versioned_text(Json::object()); }

void decode_joined(std::string_view body) { parse_versioned(body, "answer to an invite"); }

std::string sign(const SigningKey& project, const Leaderboard& leaderboard) {
  return seal(project, "leaderboard", project.public_key(),
              {{"volunteers", leaderboard.volunteers},
               {"teams", leaderboard.teams},
               {"top_volunteers", places_to_json(leaderboard.top_volunteers)},
               {"top_teams", places_to_json(leaderboard.top_teams)},
               {"own", leaderboard.own ? place_to_json(*leaderboard.own) : Json()},
               {"own_team", leaderboard.own_team ? place_to_json(*leaderboard.own_team) : Json()}});
}

Leaderboard open_leaderboard(std::string_view envelope, const std::string& project) {
  const Json json = open_from_project(envelope, "leaderboard", project);
  Leaderboard leaderboard{integer_field(json, "volunteers"), integer_field(json, "teams"),
                          places_field(json, "top_volunteers"), places_field(json, "top_teams")};
  if (has_field(json, "own")) leaderboard.own = place_from_json(object_field(json, "own"));
  if (has_field(json, "own_team")) leaderboard.own_team = place_from_json(object_field(json, "own_team"));
  return leaderboard;
}

}  // namespace lullwork
