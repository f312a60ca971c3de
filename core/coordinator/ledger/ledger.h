// The Ledger is the project's SQLite database. It opens the file and hands out one object for each table.
#pragma once

#include <functional>

#include "core/coordinator/ledger/blob_table.h"
#include "core/coordinator/ledger/credit_table.h"
#include "core/coordinator/ledger/curve_table.h"
#include "core/coordinator/ledger/health/damage_table.h"
#include "core/coordinator/ledger/health/divergence_table.h"
#include "core/coordinator/ledger/health/failure_table.h"
#include "core/coordinator/ledger/invite_table.h"
#include "core/coordinator/ledger/lease_table.h"
#include "core/coordinator/ledger/line_table.h"
#include "core/coordinator/ledger/metric_table.h"
#include "core/coordinator/ledger/owner_job_table.h"
#include "core/coordinator/ledger/project_table.h"
#include "core/coordinator/ledger/team_table.h"
#include "core/coordinator/ledger/trust/audit_log_table.h"
#include "core/coordinator/ledger/trust/audit_table.h"
#include "core/coordinator/ledger/trust/result_table.h"
#include "core/coordinator/ledger/trust/sampling_table.h"
#include "core/coordinator/ledger/volunteer_table.h"

namespace lullwork {

class Ledger {
 public:
  explicit Ledger(const Path& path);
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;

  // Copies the ledger as it is while `while_frozen` runs. Nobody can write to the ledger until that function returns.
  static void copy(const Path& from, const Path& to, const std::function<void()>& while_frozen);

  Transaction transaction(Transaction::Kind kind = Transaction::Kind::write) { return Transaction(database_, kind); }

  ProjectTable& project() { return project_; }
  const ProjectTable& project() const { return project_; }
  LeaseTable& leases() { return leases_; }
  const LeaseTable& leases() const { return leases_; }
  VolunteerTable& volunteers() { return volunteers_; }
  const VolunteerTable& volunteers() const { return volunteers_; }
  CreditTable& credit() { return credit_; }
  const CreditTable& credit() const { return credit_; }
  InviteTable& invites() { return invites_; }
  const InviteTable& invites() const { return invites_; }
  OwnerJobTable& owner_jobs() { return owner_jobs_; }
  const OwnerJobTable& owner_jobs() const { return owner_jobs_; }
  BlobTable& blobs() { return blobs_; }
  const BlobTable& blobs() const { return blobs_; }
  LineTable& lines() { return lines_; }
  const LineTable& lines() const { return lines_; }
  CurveTable& curve() { return curve_; }
  const CurveTable& curve() const { return curve_; }
  MetricTable& metrics() { return metrics_; }
  const MetricTable& metrics() const { return metrics_; }
  SamplingTable& sampling() { return sampling_; }
  const SamplingTable& sampling() const { return sampling_; }
  ResultTable& results() { return results_; }
  const ResultTable& results() const { return results_; }
  AuditTable& audits() { return audits_; }
  const AuditTable& audits() const { return audits_; }
  AuditLogTable& audit_log() { return audit_log_; }
  const AuditLogTable& audit_log() const { return audit_log_; }
  DamageTable& damage() { return damage_; }
  const DamageTable& damage() const { return damage_; }
  DivergenceTable& divergence() { return divergence_; }
  const DivergenceTable& divergence() const { return divergence_; }
  FailureTable& failures() { return failures_; }
  const FailureTable& failures() const { return failures_; }

 private:
  Database database_;
  ProjectTable project_{database_};
  LeaseTable leases_{database_};
  TeamTable teams_{database_};
  VolunteerTable volunteers_{database_, teams_};
  CreditTable credit_{database_, project_, volunteers_};
  InviteTable invites_{database_};
  OwnerJobTable owner_jobs_{database_};
  BlobTable blobs_{database_};
  LineTable lines_{database_, blobs_};
  CurveTable curve_{database_};
  MetricTable metrics_{database_};
  SamplingTable sampling_{database_};
  ResultTable results_{database_};
  AuditTable audits_{database_};
  AuditLogTable audit_log_{database_};
  DamageTable damage_{database_};
  DivergenceTable divergence_{database_};
  FailureTable failures_{database_};
};

}  // namespace lullwork
