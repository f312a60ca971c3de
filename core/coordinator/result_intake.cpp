#include "core/coordinator/result_intake.h"

#include "core/base/binary.h"
#include "core/crypto/sha256.h"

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

FromVolunteer<Result> open_or_refuse(const std::string& envelope, const std::string& project) {
  try {
    return open_result(envelope, project);
  } catch (const Error& error) {
    throw refusal_for(error, refused::malformed);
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
  const FromVolunteer<Result> signed_result = open_or_refuse(envelope, project_);
  const Result& result = signed_result.message;
  const Lease lease = shared_.with(
      [&](Coordinator& coordinator, double) { return coordinator.lease_of(signed_result.volunteer, result.unit); });
  if (lease.state == LeaseState::accepted || lease.state == LeaseState::rejected)
    return {settled_receipt(lease, envelope)};
  reject_unless(result.unit, [&] { check_sizes(lease.job, result); });

  ResultAnswer answer;
  std::map<std::string, Path> files;
  for (const auto& [name, blob] : result.blobs) {
    const Ticket ticket = ticket_for({result.unit, name}, blob.bytes);
    files[name] = ticket.slot.file;
    if (!std::filesystem::exists(ticket.slot.file)) answer.uploads[name] = ticket.path;
  }
  if (!answer.uploads.empty()) return answer;

  JobOutput output{.scores = result.scores};
  for (const auto& [name, file] : files) {
    output.blobs[name] = read_file(file);
    if (sha256(output.blobs[name]) != result.blobs.at(name).hash) {
      discard_uploads(result.unit);
      throw Refusal(refused::altered, formatted("The uploaded {} does not have the hash that was signed.", name));
    }
  }
  reject_unless(result.unit, [&] { check_output(lease.job, output); });
  // From the bytes that were checked, since another upload could still replace the file.
  for (const auto& [name, bytes] : output.blobs) blobs_.add(bytes);
  answer.receipt = shared_.with(
      [&](Coordinator& coordinator, double uptime) { return coordinator.accept(signed_result, envelope, uptime); });
  discard_uploads(result.unit);
  return answer;
}

void ResultIntake::reject_unless(int64_t unit, const std::function<void()>& check) {
  try {
    check();
  } catch (const Error& error) {
    discard_uploads(unit);
    shared_.with([&](Coordinator& coordinator, double uptime) { coordinator.reject(unit, error.what(), uptime); });
    throw refusal_for(error, refused::misshapen);
  }
}

ResultIntake::Ticket ResultIntake::ticket_for(const BlobKey& key, int64_t bytes) {
  const std::string token = to_hex(secure_random_bytes(16));
  const std::scoped_lock lock(mutex_);
  return tickets_.try_emplace(key, Ticket{"/v1/uploads/" + token, {blobs_.incoming_folder() / token, bytes}})
      .first->second;
}

std::optional<UploadSlot> ResultIntake::slot_for(const std::string& path) const {
  const std::scoped_lock lock(mutex_);
  for (const auto& [key, ticket] : tickets_) {
    if (ticket.path == path) return ticket.slot;
  }
  return std::nullopt;
}

void ResultIntake::discard_uploads(int64_t unit) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(tickets_, [&](const auto& entry) {
    std::error_code ignored;
    if (entry.first.first == unit) std::filesystem::remove(entry.second.slot.file, ignored);
    return entry.first.first == unit;
  });
}

}  // namespace lullwork
