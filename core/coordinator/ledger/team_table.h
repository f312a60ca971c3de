// The team table sums the tokens of each team's members. A team exists only while it has tokens.
#pragma once

#include "core/protocol/messages/volunteer_messages.h"
#include "core/storage/database.h"

namespace lullwork {

class TeamTable {
 public:
  explicit TeamTable(Database& database) : database_(database) {}

  // The tokens may be negative. An empty name stands for no team, and changes nothing.
  void add_tokens(const std::string& team, int64_t tokens);

  int64_t count_above(int64_t tokens) const;
  // Returns the teams with the most tokens first. Their ranks are not set.
  std::vector<LeaderboardEntry> top(int64_t limit) const;
  std::optional<LeaderboardEntry> entry_of(const std::string& team) const;

 private:
  Database& database_;
};

}  // namespace lullwork
