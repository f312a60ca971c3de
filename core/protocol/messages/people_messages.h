// Who the volunteers are: the name that each gives itself, its invite, and the leaderboard.
#pragma once

#include "core/protocol/messages/work_messages.h"

namespace lullwork {

constexpr size_t max_name_bytes = 64;
constexpr int64_t leaderboard_places = 20;

// A name or a team as the project will show it. Signing and opening a profile both apply it.
std::string clean_name(std::string_view text);
// A nameless volunteer goes by the start of its key.
std::string shown_name(const std::string& name, const PublicKey& volunteer_key);

// Either may be empty.
struct Profile {
  std::string name;
  std::string team;
  // Only a higher one replaces a profile, so a replay changes nothing. The client learns it from the server.
  int64_t revision = 1;

  bool operator==(const Profile&) const = default;
};

struct ProfileAnswer {
  // The server now has the name and the team that were sent.
  bool current = false;
  // Of the profile that it has.
  int64_t revision = 0;
};

// Redeems an invite.
struct Join {
  std::string secret;
};

// Of a volunteer or of a team.
struct Place {
  // From 1. Equal tokens share a rank.
  int64_t rank = 0;
  std::string name;
  // Empty for a team.
  std::string team;
  int64_t tokens = 0;
};

struct Leaderboard {
  // How many have earned anything.
  int64_t volunteers = 0;
  int64_t teams = 0;
  // The first twenty of each.
  std::vector<Place> top_volunteers;
  std::vector<Place> top_teams;
  // Of the volunteer that was asked about, once it has earned something.
  std::optional<Place> own;
  std::optional<Place> own_team;
};

std::string sign(const SigningKey& volunteer, const PublicKey& project, const Profile& profile);
FromVolunteer<Profile> open_profile(std::string_view envelope, const PublicKey& project);
std::string encode_answer(const ProfileAnswer& answer);
ProfileAnswer decode_profile_answer(std::string_view body);

std::string sign(const SigningKey& volunteer, const PublicKey& project, const Join& join);
FromVolunteer<Join> open_join(std::string_view envelope, const PublicKey& project);
std::string encode_joined();
// Throws unless the body is that answer.
void decode_joined(std::string_view body);

std::string sign(const SigningKey& project, const Leaderboard& leaderboard);
Leaderboard open_leaderboard(std::string_view envelope, const PublicKey& project);

}  // namespace lullwork
