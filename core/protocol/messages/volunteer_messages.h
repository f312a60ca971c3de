// These messages say who the volunteers are: the profile that each sends, the invite that it redeems, and the
// leaderboard.
#pragma once

#include "core/protocol/messages/work_messages.h"

namespace lullwork {

constexpr size_t max_name_bytes = 64;
constexpr int64_t leaderboard_size = 20;

// Returns a name or a team as the project will show it. Both signing and opening a profile apply this function.
std::string clean_name(std::string_view text);
// A volunteer without a name is shown by the first digits of its key.
std::string shown_name(const std::string& name, const PublicKey& volunteer_key);

// The name and the team may each be empty.
struct Profile {
  std::string name;
  std::string team;
  // Only a higher revision replaces a profile, so a replay changes nothing. The client learns the revision from the
  // server.
  int64_t revision = 1;

  bool operator==(const Profile&) const = default;
};

struct ProfileAnswer {
  // True if the server now has the name and the team that were sent.
  bool current = false;
  // This is the revision of the profile that the server has.
  int64_t revision = 0;
};

// A Join redeems an invite.
struct Join {
  std::string secret;
};

// A LeaderboardEntry ranks a volunteer or a team.
struct LeaderboardEntry {
  // Ranks start at 1, and entries with equal tokens share a rank.
  int64_t rank = 0;
  std::string name;
  // This is empty in a team's entry.
  std::string team;
  int64_t tokens = 0;
};

struct Leaderboard {
  // These two count the volunteers and the teams that have earned anything.
  int64_t volunteers = 0;
  int64_t teams = 0;
  // Each list has the best `leaderboard_size` entries.
  std::vector<LeaderboardEntry> top_volunteers;
  std::vector<LeaderboardEntry> top_teams;
  // These are the entries of the volunteer that was asked about and of its team, once it has earned something.
  std::optional<LeaderboardEntry> own;
  std::optional<LeaderboardEntry> own_team;
};

std::string sign(const SigningKey& volunteer, const PublicKey& project, const Profile& profile);
FromVolunteer<Profile> open_profile(std::string_view envelope, const PublicKey& project);
std::string encode_answer(const ProfileAnswer& answer);
ProfileAnswer decode_profile_answer(std::string_view body);

std::string sign(const SigningKey& volunteer, const PublicKey& project, const Join& join);
FromVolunteer<Join> open_join(std::string_view envelope, const PublicKey& project);
std::string encode_joined();
// Throws unless the body is the server's answer to a Join.
void decode_joined(std::string_view body);

std::string sign(const SigningKey& project, const Leaderboard& leaderboard);
Leaderboard open_leaderboard(std::string_view envelope, const PublicKey& project);

}  // namespace lullwork
