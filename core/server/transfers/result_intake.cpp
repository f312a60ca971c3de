#include "core/server/transfers/result_intake.h"

#include "core/crypto/sha256.h"
#include "core/jobs/comparison.h"
#include "core/server/read_message.h"

namespace lullwork {
namespace {

void check_sizes(const Job& job, const Result& result) {
  const ExpectedOutput expected = expected_output(job);
  for (const auto& [name, blob] : result.blobs) {
    const auto size = expected.blob_sizes.find(name);
    if (size == expected.blob_sizes.end()) fail("The result holds the unexpected blob \"{}\".", printable(name));
    if (expected.may_be_smaller ? blob.bytes > size->second : blob.bytes != size->second) {
      throw Refusal(blob.bytes > size->second ? RefusalCode::oversized : RefusalCode::misshapen,
                    formatted("The {} has {} bytes, and this unit's must have {}{}.", name, blob.bytes,
                              expected.may_be_smaller ? "at most " : "", size->second));
    }
  }
}

}  // namespace

ResultAnswer ResultIntake::submit(const std::string& envelope) {
  try {
    return receive(envelope);
  } catch (const Refusal&) {
    shared_.with([](Coordinator& coordinator, double) { coordinator.count_traffic({.rejected = 1}); });
    throw;
  }
}

ResultAnswer ResultIntake::receive(const std::string& envelope) {
  const FromVolunteer<Result> signed_result = read_message(open_result, envelope, project_);
  const Result& result = signed_result.message;
  const Lease lease = shared_.with([&](Coordinator& coordinator, double) {
    return coordinator.leases().held_by(signed_result.volunteer, result.unit);
  });
  if (lease.is_settled()) {
    uploads_.discard(result.unit);
    return {settled_receipt(lease, envelope)};
  }
  check_or_reject(result.unit, [&] { check_sizes(lease.job, result); });

  ResultAnswer answer;
  std::map<std::string, Path> files;
  for (const auto& [name, blob] : result.blobs) {
    PendingUpload upload = uploads_.start_or_resume(result.unit, name, blob);
    if (bucket_ != nullptr) bucket_->collect_pieces(upload);
    files[name] = upload.slot.file;
    if (upload.received >= blob.bytes) continue;
    answer.uploads[name] = upload.path;
    answer.received[name] = upload.received;
    if (bucket_ != nullptr) answer.pieces[name] = bucket_->pieces_for(upload);
  }
  if (!answer.uploads.empty()) {
    uploads_.evict_late_uploads(
        shared_.with([](Coordinator& coordinator, double) { return coordinator.ledger().leases().active_units(); }));
    return answer;
  }

  const JobOutput output = read_output(result, files);
  check_or_reject(result.unit, [&] { check_output(lease.job, output); });
  // The checked bytes are stored and not the file, since another upload could still write to that.
  for (const auto& [name, bytes] : output.blobs) blobs_.add(bytes);
  const Fingerprint fingerprint = fingerprint_of(lease.job, output, shared_.secret());
  answer.receipt = shared_.with([&](Coordinator& coordinator, double uptime) {
    return coordinator.leases().accept(signed_result, envelope, uptime, fingerprint);
  });
  uploads_.discard(result.unit);
  return answer;
}

JobOutput ResultIntake::read_output(const Result& result, const std::map<std::string, Path>& files) {
  JobOutput output{.scores = result.scores};
  for (const auto& [name, file] : files) {
    output.blobs[name] = read_file(file);
    if (sha256(output.blobs[name]) != result.blobs.at(name).hash) {
      uploads_.discard(result.unit);
      throw Refusal(RefusalCode::altered, formatted("The uploaded {} does not have the hash that was signed.", name));
    }
  }
  return output;
}

void ResultIntake::check_or_reject(int64_t unit, const std::function<void()>& check) {
  try {
    check();
  } catch (const Error& error) {
    uploads_.discard(unit);
    shared_.with(
        [&](Coordinator& coordinator, double uptime) { coordinator.leases().reject(unit, error.what(), uptime); });
    throw refusal_for(error, RefusalCode::misshapen);
  }
}

}  // namespace lullwork
