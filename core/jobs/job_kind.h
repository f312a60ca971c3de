// Defines what a kind of job must provide. Each kind is a struct in kinds/. No member has a default, so a kind that
// omits one does not compile.
#pragma once

#include <concepts>

#include "core/architecture/model_partition.h"
#include "core/base/json.h"
#include "core/jobs/blob_set.h"
#include "core/jobs/job_output.h"
#include "core/tensors/updates/fingerprint.h"

namespace lullwork {

// Revision 2 has added the fields "table_rate", "token_counts" and "delta_bits". A program that knows only revision 1
// would ignore them, and so compute a wrong result. Revision 3 has added the kinds that generate, verify and train on
// rollouts. Revision 4 has added "preference_beta", sliding windows and more kinds of RoPE scaling.
constexpr int64_t rollout_job_revision = 3;
constexpr int64_t latest_job_revision = 4;

// A job that anybody may run is handed to volunteers in units, and so its results must be checked. A job of the owner
// runs on the owner's trainer, and a job of the server in the server's own process.
enum class RunBy : uint8_t { owner, anybody, server };

// A volunteer's status line says which of these a unit does.
enum class UnitPurpose : uint8_t { training, scoring, generating, verifying };

// A volunteer refuses a unit whose input is larger than this, whatever the server says.
struct InputLimit {
  // The refusal calls the blob by this noun.
  const char* what;
  Hash blob;
  int64_t max_bytes;
};

// Tells the server how to screen a result as it arrives, before any replay.
struct ScreeningRule {
  constexpr ScreeningRule(double norm, double threshold) : expected_norm(norm), copy_threshold(threshold) {}

  // The norm of an honest result is about proportional to this, so results of different jobs can be compared.
  // A result is not screened if this is zero.
  double expected_norm;
  // Honest results of two different jobs never have a cosine similarity above this, so a result that does is a copy.
  double copy_threshold;
};

// A result that holds only scores has no norm or direction to screen. Only a replay can check it.
constexpr ScreeningRule no_screening(0, 1);

struct MeasuredCosines {
  // This is the cosine similarity of the claimed result with a replay.
  double claimed = 1;
  // This is the cosine similarity of two honest replays. The limits on `claimed` widen as it falls below 1.
  double honest = 1;
};

struct Comparison {
  // The findings are ordered from best to worst. An unclear one proves nothing either way.
  enum class Finding : uint8_t { same, unclear, different };

  Finding finding = Finding::unclear;
  // The detail gives the measured figures in words, for the audit log.
  std::string detail;
};

// A kind that volunteers may run must provide these members besides those of JobKind.
template <class Kind>
concept VolunteerJobKind = requires(const Kind& job, const JobOutput& output, const Fingerprint& fingerprint,
                                    uint64_t secret, MeasuredCosines cosines) {
  { job.model } -> std::same_as<const ModelRef&>;
  { job.rows } -> std::same_as<const Rows&>;
  { Kind::purpose } -> std::convertible_to<UnitPurpose>;
  // True if a volunteer makes room in its cache for the next weights while it runs the job.
  { Kind::reserves_next_weights } -> std::convertible_to<bool>;
  // True if this job uses an option that only the owner's own jobs may use.
  { job.is_owner_only() } -> std::same_as<bool>;

  // Says which part of the model the device holds, and which tensors get gradients.
  { job.partition() } -> std::same_as<ModelPartition>;
  // Bounds every input that belongs neither to the model nor to the rows.
  { job.extra_input_limits() } -> std::same_as<std::vector<InputLimit>>;
  // Says how much of the PC's memory the job needs besides the model, the rows and the result.
  { job.extra_memory_bytes() } -> std::same_as<int64_t>;

  { job.expected_output() } -> std::same_as<ExpectedOutput>;
  // Throws an Error if a blob is misshapen or not finite. Every expected blob is present when this is called.
  { job.check_blobs(output) } -> std::same_as<void>;

  { job.screening() } -> std::same_as<ScreeningRule>;
  { job.fingerprint(output, secret) } -> std::same_as<Fingerprint>;
  // Both take the claimed result first and the replay second. Results that have no direction have a cosine of 1.
  { job.cosine(fingerprint, fingerprint) } -> std::same_as<double>;
  { job.compare(fingerprint, fingerprint, cosines) } -> std::same_as<Comparison>;
};

template <class Kind>
concept JobKind = std::equality_comparable<Kind> && requires(const Kind& job) {
  // This name is stored and sent as the JSON key "kind", so it must never change.
  { Kind::kind } -> std::convertible_to<std::string_view>;
  { Kind::run_by } -> std::convertible_to<RunBy>;
  // to_json() writes every field but "kind". from_json() must check every field, since a job may come from a
  // stranger's server. They are matched by their types, because Json is incomplete in headers.
  { &Kind::to_json } -> std::same_as<Json (Kind::*)() const>;
  { &Kind::from_json } -> std::same_as<Kind (*)(const Json&)>;
  { job.inputs() } -> std::same_as<BlobSet>;
} && (Kind::run_by != RunBy::anybody || VolunteerJobKind<Kind>);

}  // namespace lullwork
