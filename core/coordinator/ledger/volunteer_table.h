// The volunteer table has a row for everybody who has had a unit or redeemed an invite: profile, credit and reputation.
#pragma once

#include "core/coordinator/ledger/team_table.h"
#include "core/protocol/messages/admin_values.h"

namespace lullwork {

struct Reputation {
  Standing standing = Standing::stranger;
  // The reason says why the volunteer is quarantined or banned.
  std::string reason;
  // This time is on the project's clock.
  double quarantine_ends = 0;
  int64_t convictions = 0;
  // This counts the audits that the volunteer has passed in its current probation.
  int64_t passes = 0;
  // This is the twin that confirmed the first of those. It is empty if a referee did.
  PublicKey first_witness;
  // True if a referee or a second twin has confirmed one of those too.
  bool independently_confirmed = false;
  // True for the owner's own PC, whose results settle audits.
  bool referee = false;

  bool is_excluded() const { return standing == Standing::quarantined || standing == Standing::banned; }
};

// Every change keeps the teams' and the project's totals right. A volunteer's tokens move with it to another team, and
// count for no team while the volunteer is banned or its name is hidden.
class VolunteerTable {
 public:
  VolunteerTable(Database& database, TeamTable& teams) : database_(database), teams_(teams) {}

  // Credits the volunteer with one unit of so many tokens.
  void add_credit(const PublicKey& volunteer, int64_t tokens);
  // Counts a job that the volunteer has answered twice, as an honest one does now and then when its lease runs out.
  // Returns false, and counts nothing, once the volunteer has done so too often.
  bool excuse_repeat(const PublicKey& volunteer);
  void remove(const PublicKey& volunteer);

  // Returns nothing for a volunteer that was never admitted, and revision 0 for one that has sent no profile.
  std::optional<Profile> profile_of(const PublicKey& volunteer) const;
  void save_profile(const PublicKey& volunteer, const Profile& profile);
  void set_name_hidden(const PublicKey& volunteer, bool hidden);

  Reputation reputation_of(const PublicKey& volunteer) const;
  void save_reputation(const PublicKey& volunteer, const Reputation& reputation);
  bool has_referee() const;

  // Returns the volunteers with the most tokens first. A public list must leave out those that are banned.
  std::vector<VolunteerRecord> all() const;
  // These two return volunteers in the order of their keys.
  std::vector<VolunteerRecord> after(const PublicKey& key, int64_t limit) const;
  std::vector<VolunteerRecord> with_key_prefix(const std::string& prefix, int64_t limit) const;
  Leaderboard leaderboard(const PublicKey& volunteer) const;

 private:
  // Runs a statement that may change the volunteer's tokens or team. The volunteer's key must be its first value.
  void change(std::string_view sql, const std::vector<SqlValue>& values);
  std::vector<VolunteerRecord> select(std::string_view clause, const std::vector<SqlValue>& values) const;
  // `band_top` is the largest count of tokens in the band that `tokens` belongs to.
  int64_t count_above(int64_t tokens, int64_t band_top) const;

  Database& database_;
  TeamTable& teams_;
};

}  // namespace lullwork
