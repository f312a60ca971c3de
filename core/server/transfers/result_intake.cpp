#include "core/server/transfers/result_intake.h"

#include "core/server/read_message.h"
#include "core/crypto/sha256.h"
#include "core/jobs/comparison.h"

namespace lullwork {
namespace {

void check_sizes(const Job& job, const Result& result) {
  const ExpectedOutput expected = expected_output(job);
  for (const auto& [name, blob] : result.blobs) {
    const auto size = expected.blob_sizes.find(name);
    if (size == expected.blob_sizes.end()) fail("The result holds the unexpected blob \"{}\".", printable(name));
    if (blob.bytes != size->second) {
      throw Refusal(blob.bytes > size->second ? refused::oversized : refused::misshapen,
                    formatted("The {} has {} bytes, and this unit's must have {}.", name, blob.bytes, size->second));
    }
  }
}

}  // namespace

ResultAnswer ResultIntake::submit(const std::string& envelope) {
  try {
    return take_in(envelope);
  } catch (const Refusal&) {
    shared_.with([](Coordinator& coordinator, double) { coordinator.count({.rejected = 1}); });
    throw;
  }
}

ResultAnswer ResultIntake::take_in(const std::string& envelope) {
  const FromVolunteer<Result> signed_result = read_message(open_result, envelope, project_);
  const Result& result = signed_result.message;
  const Lease lease = shared_.with(
      [&](Coordinator& coordinator, double) { return coordinator.lease_of(signed_result.volunteer, result.unit); });
  if (lease.state == LeaseState::accepted || lease.state == LeaseState::rejected) {
    uploads_.discard(result.unit);
    return {settled_receipt(lease, envelope)};
  }
  reject_unless(result.unit, [&] { check_sizes(lease.job, result); });

  ResultAnswer answer;
  std::map<std::string, Path> files;
  for (const auto& [name, blob] : result.blobs) {
    UploadTicket ticket = uploads_.ticket_for(result.unit, name, blob);
    if (bucket_ != nullptr) bucket_->collect_pieces(ticket);
    files[name] = ticket.slot.file;
    if (ticket.received >= blob.bytes) continue;
    answer.uploads[name] = ticket.path;
    answer.received[name] = ticket.received;
    if (bucket_ != nullptr) answer.pieces[name] = bucket_->pieces_for(ticket);
  }
  if (!answer.uploads.empty()) {
    uploads_.bound_late_uploads(
        shared_.with([](Coordinator& coordinator, double) { return coordinator.active_units(); }));
    return answer;
  }

  JobOutput output{.scores = result.scores};
  for (const auto& [name, file] : files) {
    output.blobs[name] = read_file(file);
    if (sha256(output.blobs[name]) != result.blobs.at(name).hash) {
      uploads_.discard(result.unit);
      throw Refusal(refused::altered, formatted("The uploaded {} does not have the hash that was signed.", name));
    }
  }
  reject_unless(result.unit, [&] { check_output(lease.job, output); });
  // From the bytes that were checked, since another upload could still write to the file.
  for (const auto& [name, bytes] : output.blobs) blobs_.add(bytes);
  const Fingerprint fingerprint = fingerprint_of(lease.job, output, shared_.secret());
  answer.receipt = shared_.with([&](Coordinator& coordinator, double uptime) {
    return coordinator.accept(signed_result, envelope, uptime, fingerprint);
  });
  uploads_.discard(result.unit);
  return answer;
}

void ResultIntake::reject_unless(int64_t unit, const std::function<void()>& check) {
  try {
    check();
  } catch (const Error& error) {
    uploads_.discard(unit);
    shared_.with([&](Coordinator& coordinator, double uptime) { coordinator.reject(unit, error.what(), uptime); });
    throw refusal_for(error, refused::misshapen);
  }
}

}  // namespace lullwork
