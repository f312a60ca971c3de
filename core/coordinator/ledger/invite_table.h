// The invite table holds the hash of each invite's secret, its limits and its uses.
#pragma once

#include "core/protocol/messages/admin_values.h"
#include "core/storage/database.h"

namespace lullwork {

// Every `now` here is a Unix time.
class InviteTable {
 public:
  explicit InviteTable(Database& database) : database_(database) {}

  InviteRecord add(const Hash& secret_hash, const InviteTerms& terms, int64_t now);
  std::optional<InviteRecord> find(const Hash& secret_hash, int64_t now) const;
  std::vector<InviteRecord> after(int64_t id, int64_t limit, int64_t now) const;
  // Returns false if there is no such invite.
  bool revoke(int64_t id);
  // The volunteer must be enrolled already.
  void use(int64_t id, const PublicKey& volunteer);

  std::vector<PublicKey> rehearsal_volunteers() const;
  void remove_rehearsal_invites();

 private:
  Database& database_;
};

}  // namespace lullwork
