// A CheckedResult holds what screening and audits know of one accepted result.
#pragma once

#include "core/base/enum_names.h"
#include "core/base/hex_id.h"
#include "core/tensors/updates/fingerprint.h"

namespace lullwork {

// A doubt keeps a result out of the model and has it audited. A doubt never convicts: only a replay does.
struct Doubt {
  // The reason is empty if there is no doubt.
  std::string reason;
  // Multiplying the delta by this would bring it within bounds.
  double scale = 1;
  // True if the result was doubted because of how it compares with its peers. More peers may lift such a doubt.
  bool by_norms = false;

  bool is_raised() const { return !reason.empty(); }
  bool operator==(const Doubt&) const = default;
};

// A verdict is what an audit has concluded about one result. An unproven result counts neither for its volunteer nor
// against it.
enum class AuditVerdict : uint8_t { none, passed, failed, unproven };
constexpr auto enum_names(AuditVerdict /*tag*/) { return std::array{"", "passed", "failed", "unproven"}; }

struct CheckedResult {
  int64_t unit = 0;
  int64_t task = 0;
  PublicKey volunteer;
  int64_t round = 0;
  // Equal jobs give equal results, so results with the same job hash do not count as copies.
  Hash job_hash;
  // This comes from the job's ScreeningRule.
  double expected_norm = 0;
  bool late = false;
  // True if the volunteer was trusted when the result arrived.
  bool from_trusted = false;
  Fingerprint fingerprint;
  Doubt doubt;
  // True if the twin's result differs from this one, and does not count for less.
  bool disputed = false;
  AuditVerdict verdict = AuditVerdict::none;

  bool awaits_verdict() const { return verdict == AuditVerdict::none; }
  bool is_doubted() const { return verdict != AuditVerdict::passed && (disputed || doubt.is_raised()); }
};

}  // namespace lullwork
