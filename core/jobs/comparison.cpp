#include "core/jobs/comparison.h"

#include <algorithm>

#include "core/base/text/text.h"

namespace lullwork {
namespace {

double cosine_of(const Job& job, const Fingerprint& claimed, const Fingerprint& replayed) {
  return visit_volunteer_job(job, [&](const auto& typed) { return typed.cosine(claimed, replayed); });
}

Comparison compare_with(const Job& job, const Fingerprint& claimed, const Fingerprint& replayed,
                        MeasuredCosines cosines) {
  return visit_volunteer_job(job, [&](const auto& typed) { return typed.compare(claimed, replayed, cosines); });
}

}  // namespace

bool can_be_replayed(const Job& job) {
  return visit_volunteer_job(job, [](const auto& typed) { return typed.purpose != UnitPurpose::generating; });
}

ScreeningRule screening_of(const Job& job) {
  return visit_volunteer_job(job, [](const auto& typed) { return typed.screening(); });
}

Fingerprint fingerprint_of(const Job& job, const JobOutput& output, uint64_t secret) {
  return visit_volunteer_job(job, [&](const auto& typed) { return typed.fingerprint(output, secret); });
}

Comparison compare(const Job& job, const Fingerprint& claimed, const Fingerprint& replayed) {
  return compare_with(job, claimed, replayed, {cosine_of(job, claimed, replayed)});
}

std::string second_replay_precision(std::string_view first_precision) {
  return first_precision == "bf16" ? "fp32" : "bf16";
}

std::optional<Comparison> judge(const Job& job, const Fingerprint& claimed, const Replays& replays) {
  const double cosine = cosine_of(job, claimed, replays.first);
  if (!replays.second) {
    const Comparison narrowest = compare_with(job, claimed, replays.first, {cosine, 1});
    const Comparison widest = compare_with(job, claimed, replays.first, {cosine, 0});
    return narrowest.finding == widest.finding ? std::optional(narrowest) : std::nullopt;
  }
  // Both replays are honest, so the nearer one counts.
  const MeasuredCosines cosines{std::max(cosine, cosine_of(job, claimed, *replays.second)),
                                cosine_of(job, *replays.second, replays.first)};
  Comparison comparison = compare_with(job, claimed, replays.first, cosines);
  comparison.detail += formatted("; two honest replays have a cosine of {:.3f}", cosines.honest);
  return comparison;
}

}  // namespace lullwork
