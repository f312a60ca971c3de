// The messages of a unit's life: asking for it, reporting on it, returning its result, and the receipt.
#pragma once

#include "core/jobs/job_output.h"
#include "core/protocol/messages/project_messages.h"

namespace lullwork {

// A message with the key that signed it, which is who the volunteer is.
template <class Message>
struct FromVolunteer {
  PublicKey volunteer;
  Message message;
};

constexpr double max_wait_seconds = 25;

struct LeaseRequest {
  // The volunteer's own name for one of its devices.
  std::string device;
  double tokens_per_second = 0;
  // How long the server may hold the request while it has no work.
  double wait_seconds = 0;
  // What its card can spare. Zero if that is no limit.
  int64_t memory_bytes = 0;
  // If several devices ask together: the speed of each, the fastest first.
  std::vector<double> crew;
  // The version of the program that asks. It may be empty.
  std::string client;
  // True if the program can prove who it is when it reads from an invite-only project. Lullwork 0.1.0 cannot.
  bool stamps_reads = true;
};

struct Unit {
  int64_t id = 0;
  int64_t epoch = 0;
  PublicKey volunteer;
  int64_t round = 0;
  // What it earns.
  int64_t tokens = 0;
  // The lease ends this long after the last progress.
  double lease_seconds = 0;
  Job job;
  std::vector<BlobRef> inputs;
  // Shards that this device's next unit is likely to read.
  std::vector<BlobRef> upcoming;
  // The way to inputs whose lines the manifest leaves out.
  std::vector<Line> lines;
  // Only for a referee's second replay of a job, which it must compute in second_replay_precision().
  bool other_precision = false;
};

struct LeaseAnswer {
  // Both are signed envelopes.
  std::string manifest;
  std::optional<std::string> unit;
  // Why there is no unit.
  std::string reason;
  // Waiting will not help this device unless it gets faster.
  bool too_slow = false;
  // Comes with a unit, if the server has no profile of this volunteer.
  bool wants_profile = false;
  // The owner has paused the project.
  bool paused = false;
  // The code of a refusal, if this volunteer may not work here. A request that has waited can end so too.
  std::string refusal;
  // All seats are taken, and the device should not ask again sooner. Otherwise zero.
  double ask_again_seconds = 0;
};

struct ProgressReport {
  int64_t unit = 0;
  // Any count that grows while the work moves.
  int64_t progress = 0;
};

constexpr size_t max_failure_bytes = 300;

// The device is leaving, and hands back whatever it holds.
struct Release {
  std::string device;
  // Why the device could not compute its unit, in a sentence for the project's owner. It is empty if nothing failed.
  std::string failure;
  // True if the unit failed because training gave a number that is not finite.
  bool not_finite = false;
};

struct Result {
  int64_t unit = 0;
  std::map<std::string, BlobRef> blobs;
  Scores scores;
};

struct Receipt {
  int64_t unit = 0;
  PublicKey volunteer;
  // The hash of the result's signed payload.
  Hash result;
  int64_t tokens = 0;
  // "earned", "pending" or "void".
  std::string credit;
  // It came after its lease had ended, so it is not in the model.
  bool late = false;
};

constexpr size_t max_pieces = 16;

// A part of a blob, and the address in the project's store to PUT it to.
struct Piece {
  std::string url;
  int64_t offset = 0;
  int64_t bytes = 0;
};

struct ResultAnswer {
  // A signed envelope, once every blob is in.
  std::optional<std::string> receipt;
  // Blob name -> the path to PUT it to.
  std::map<std::string, std::string> uploads;
  // For the same names: the bytes that the server has already.
  std::map<std::string, int64_t> received;
  // For the same names, if the project has a store: the next bytes may go there instead.
  std::map<std::string, std::vector<Piece>> pieces;
};

constexpr std::string_view addresses_route = "/v1/addresses/";

// Where the project's store has a blob.
struct BlobAddress {
  // Empty if it has not.
  std::string url;
  // It is being copied there.
  bool coming = false;
};

std::string sign(const SigningKey& volunteer, const PublicKey& project, const LeaseRequest& request);
std::string sign(const SigningKey& volunteer, const PublicKey& project, const ProgressReport& report);
std::string sign(const SigningKey& volunteer, const PublicKey& project, const Release& release);
std::string sign(const SigningKey& volunteer, const PublicKey& project, const Result& result);
std::string sign(const SigningKey& project, const Unit& unit);
std::string sign(const SigningKey& project, const Receipt& receipt);

FromVolunteer<LeaseRequest> open_lease_request(std::string_view envelope, const PublicKey& project);
FromVolunteer<ProgressReport> open_progress_report(std::string_view envelope, const PublicKey& project);
FromVolunteer<Release> open_release(std::string_view envelope, const PublicKey& project);
FromVolunteer<Result> open_result(std::string_view envelope, const PublicKey& project);
Unit open_unit(std::string_view envelope, const PublicKey& project);
Receipt open_receipt(std::string_view envelope, const PublicKey& project);

// What a receipt calls the result in this envelope.
Hash result_hash(std::string_view envelope);

std::string encode_answer(const LeaseAnswer& answer);
std::string encode_answer(const ResultAnswer& answer);
std::string encode_answer(const BlobAddress& answer);
// To a progress report or a release.
std::string encode_lease_held(bool held);
bool decode_lease_held(std::string_view body);
LeaseAnswer decode_lease_answer(std::string_view body);
ResultAnswer decode_result_answer(std::string_view body);
BlobAddress decode_blob_address(std::string_view body);

}  // namespace lullwork
