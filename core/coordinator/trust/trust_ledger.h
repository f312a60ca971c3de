// The ledger's tables of standing, of results under check, of open audits, and the log of what became of them.
#pragma once

#include "core/protocol/messages/admin_values.h"
#include "core/storage/database.h"
#include "core/tensors/updates/fingerprint.h"

namespace lullwork {

extern const char* const trust_schema;

// A volunteer is admitted for good, on probation, by its first unit or by an invite.
enum class Standing : uint8_t { stranger, probation, trusted, quarantined, banned };
std::string name_of(Standing standing);

struct Reputation {
  Standing standing = Standing::stranger;
  // Why it is quarantined or banned.
  std::string reason;
  // On the project's clock.
  double quarantine_ends = 0;
  int64_t convictions = 0;
  // Of this probation: the audits that it has passed, who confirmed the first, and whether anybody else has since.
  int64_t passes = 0;
  PublicKey first_witness;
  bool vouched_for = false;
  // The owner's own PC, whose results settle audits.
  bool referee = false;
};

// A task is what the method offered. It has the id of its first unit, and an audit issues it again under other ids.
struct CheckedResult {
  enum class Finding : uint8_t { none, passed, failed, unproven };

  int64_t unit = 0;
  int64_t task = 0;
  PublicKey volunteer;
  int64_t round = 0;
  // Equal jobs give equal results, which are no copies.
  Hash job_hash;
  double stride = 0;
  bool late = false;
  bool from_trusted = false;
  Fingerprint fingerprint;
  // Empty if there is none.
  std::string doubt;
  double scale = 1;
  // Its twin's result is another.
  bool disputed = false;
  Finding finding = Finding::none;
  // Of its doubt.
  bool by_norms = false;
};

struct Audit {
  int64_t task = 0;
  // Otherwise it waits for a twin.
  bool for_referee = false;
  // Of the device that had the task first, in tokens a second.
  double speed = 0;
  // The unit whose result the method has, and whether as doubted.
  int64_t told_unit = 0;
  bool told_doubted = false;
  // The method no longer wants the task, or never did from these results.
  bool method_done = false;
  // Zero until a result is held back for its twin, or a referee is called.
  double hold_until = 0;
  double referee_until = 0;
  // Two results agree, and only need confirming.
  bool agreed = false;
  // The server's own trainer cannot replay it.
  bool declined = false;
};

class TrustLedger {
 public:
  explicit TrustLedger(Database& database) : database_(database) {}

  // Volunteers must not learn it.
  uint64_t secret() const;
  // Of the units that were offered to trusted volunteers.
  int64_t trusted_offers() const;
  void count_trusted_offer();

  Reputation reputation_of(const PublicKey& volunteer) const;
  bool has_referee() const;
  std::vector<PublicKey> volunteers_at_work() const;

  void add_result(const CheckedResult& result);
  // Whether its volunteer has answered the same job before in this epoch, with either answer late.
  bool is_repeat(const CheckedResult& result) const;
  // An honest volunteer repeats a job now and then, when its lease runs out. False once it has done so too often.
  bool excuse_repeat(const PublicKey& volunteer);
  void update_result(const CheckedResult& result);
  std::vector<CheckedResult> results_of(int64_t task) const;
  // Of this epoch, newest first. Published updates are among them, with unit 0.
  std::vector<CheckedResult> latest_results(int64_t count) const;
  void add_update(const Fingerprint& fingerprint);

  std::optional<Audit> find_audit(int64_t task) const;
  // The most urgent first.
  std::vector<Audit> audits() const;
  void save_audit(const Audit& audit);
  void pin(int64_t task, const std::vector<Hash>& blobs);
  std::vector<int64_t> tasks_pinning(const Hash& hash) const;
  void remove_audit(int64_t task);
  // Its results that the server's trainer has yet to replay, and that no twin agrees with.
  int64_t unconfirmed_results(const PublicKey& volunteer) const;

  // Only the latest entries are kept.
  void log(const AuditEntry& entry);
  std::vector<AuditEntry> log_after(int64_t id, const PublicKey& volunteer, int64_t limit) const;

 private:
  std::vector<CheckedResult> select_results(std::string_view clause, const std::vector<SqlValue>& values) const;
  std::vector<Audit> select_audits(std::string_view clause, const std::vector<SqlValue>& values) const;

  Database& database_;
};

}  // namespace lullwork
