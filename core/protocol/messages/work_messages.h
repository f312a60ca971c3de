// These messages make up a unit's life: the lease request, progress reports, the result and the receipt.
#pragma once

#include "core/jobs/job.h"
#include "core/protocol/messages/project_messages.h"
#include "core/protocol/refusal.h"

namespace lullwork {

// This pairs a message with the key that signed it, which identifies the volunteer.
template <class Message>
struct FromVolunteer {
  PublicKey volunteer;
  Message message;
};

constexpr double max_wait_seconds = 25;

struct LeaseRequest {
  // The volunteer chooses this name for one of its devices.
  std::string device;
  double tokens_per_second = 0;
  // The server may hold the request for this long while it has no work.
  double wait_seconds = 0;
  // This is the GPU memory that the device can spare. Zero means that memory is no limit.
  int64_t memory_bytes = 0;
  // If several devices ask as a group, this has each one's speed in tokens a second, the fastest first.
  std::vector<double> group_speeds;
  // This is the version of the program that asks. It may be empty.
  std::string client;
  // True if the program can prove who it is when it reads from an invite-only project. Lullwork 0.1.0 cannot.
  bool authenticates_reads = true;
  // The program knows all job fields up to this revision.
  int64_t job_revision = latest_job_revision;
  // True if the device would have to fetch a large model before it could begin a unit.
  bool lacks_weights = false;
};

struct Unit {
  int64_t id = 0;
  int64_t epoch = 0;
  PublicKey volunteer;
  int64_t round = 0;
  // The unit earns this many tokens of credit.
  int64_t tokens = 0;
  // The lease ends this long after the last progress.
  double lease_seconds = 0;
  Job job;
  std::vector<BlobRef> inputs;
  // This device's next unit is likely to read these shards.
  std::vector<BlobRef> upcoming;
  // These lines lead to inputs whose lines the manifest leaves out.
  std::vector<WeightLine> lines;
  // True only for a referee's second replay of a job, which the referee must compute in second_replay_precision().
  bool other_precision = false;
};

struct LeaseAnswer {
  // The manifest and the unit are signed envelopes.
  std::string manifest;
  std::optional<std::string> unit;
  // The reason says why there is no unit.
  std::string reason;
  // True if waiting will not help this device unless it gets faster.
  bool too_slow = false;
  // True beside a unit if the server has no profile of this volunteer.
  bool wants_profile = false;
  // True if the owner has paused the project.
  bool paused = false;
  // This is set if the volunteer may not work for the project. A request that has been held can end this way too.
  std::optional<RefusalCode> refusal;
  // This is above zero if all seats are taken. The device should then not ask again sooner.
  double ask_again_seconds = 0;
  // True if the device has a seat, and should fetch the latest weights before it asks again. A round then need not wait
  // for that download.
  bool fetch_weights = false;
  // While all seats are taken, this is the device's place in the queue, counted from 1.
  int64_t queue_position = 0;
};

struct ProgressReport {
  int64_t unit = 0;
  // The progress may be any count that grows while the work moves.
  int64_t progress = 0;
};

constexpr size_t max_failure_bytes = 300;

// A Release says that the device is leaving, and hands back whatever unit it holds.
struct Release {
  std::string device;
  // This sentence tells the project's owner why the device could not compute its unit. It is empty if nothing failed.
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
  // This is the hash of the result's signed payload.
  Hash result;
  int64_t tokens = 0;
  CreditState credit = CreditState::unknown;
  // True if the result came after its lease had ended, so that it is not in the model.
  bool late = false;
};

constexpr size_t max_pieces = 16;

// A Piece is a part of a blob, with the address in the project's store to PUT it to.
struct Piece {
  std::string url;
  int64_t offset = 0;
  int64_t bytes = 0;
};

struct ResultAnswer {
  // The receipt is a signed envelope, and is set once every blob has arrived.
  std::optional<std::string> receipt;
  // This maps the name of each missing blob to the path to PUT it to.
  std::map<std::string, std::string> uploads;
  // This maps the same names to the number of bytes that the server has already.
  std::map<std::string, int64_t> received;
  // If the project has a store, the next bytes of each blob may be uploaded as these pieces instead.
  std::map<std::string, std::vector<Piece>> pieces;
};

constexpr std::string_view addresses_route = "/v1/addresses/";

// A BlobAddress says where the project's store has a blob.
struct BlobAddress {
  // The URL is empty if the store does not have the blob.
  std::string url;
  // True if the server is copying the blob to the store.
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

// Returns the hash by which a receipt names the result in this envelope.
Hash result_hash(std::string_view envelope);

std::string encode_answer(const LeaseAnswer& answer);
std::string encode_answer(const ResultAnswer& answer);
std::string encode_answer(const BlobAddress& answer);
// These two write and read the answer to a progress report or a release.
std::string encode_lease_held(bool held);
bool decode_lease_held(std::string_view body);
LeaseAnswer decode_lease_answer(std::string_view body);
ResultAnswer decode_result_answer(std::string_view body);
BlobAddress decode_blob_address(std::string_view body);

}  // namespace lullwork
