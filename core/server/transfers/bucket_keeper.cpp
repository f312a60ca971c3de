#include "core/server/transfers/bucket_keeper.h"

#include "core/base/binary.h"

namespace lullwork {
namespace {

// The most that a broken upload loses.
constexpr int64_t piece_bytes = 4 << 20;
constexpr double rest_seconds = 60;
constexpr double sweep_seconds = 60;
// How soon a sweep follows when the owner closes the project.
constexpr double admission_poll_seconds = 0.5;
// Longer than an address is valid.
constexpr double kept_seconds = 3 * 3600;
// So that a snapshot does not hold up an update.
constexpr int copiers = 2;

int64_t piece_size(const UploadTicket& ticket, int64_t offset) {
  return std::min(piece_bytes, ticket.slot.bytes - offset);
}

}  // namespace

BucketKeeper::BucketKeeper(const ProjectSetup& setup, SharedCoordinator& shared)
    : bucket_(setup.bucket, bucket_keys_from_environment()),
      prefix_(formatted("lullwork/{}/", setup.succession.name())),
      blobs_(setup.blobs),
      log_(setup.log),
      shared_(shared) {
  threads_.emplace_back([this](const std::stop_token& stop) { keep_sweeping(stop); });
  for (int count = 0; count < copiers; ++count)
    threads_.emplace_back([this](const std::stop_token& stop) { copy_wanted(stop); });
}

bool BucketKeeper::is_invite_only() {
  return shared_.with([](Coordinator& coordinator, double) { return coordinator.is_invite_only(); });
}

// A CDN may publish blobs/, so an invite-only project keeps out of it.
std::string BucketKeeper::blob_prefix(bool invite_only) const {
  return prefix_ + (invite_only ? "members/" : "blobs/");
}

bool BucketKeeper::is_usable(bool invite_only) {
  if (is_resting()) return false;
  const std::scoped_lock lock(mutex_);
  return !invite_only || keeps_strangers_out_.value_or(false);
}

bool BucketKeeper::is_resting() {
  const std::scoped_lock lock(mutex_);
  return since_failure_ && since_failure_->seconds() < rest_seconds;
}

bool BucketKeeper::attempt(const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (const Stopped&) {
    return false;
  } catch (const std::exception& error) {
    if (!is_resting()) log_(formatted("The bucket failed, so this server carries the traffic. {}", error.what()));
    const std::scoped_lock lock(mutex_);
    since_failure_.emplace();
    wanted_.clear();
    return false;
  }
}

BlobAddress BucketKeeper::address_of(const std::string& hash) {
  const bool invite_only = is_invite_only();
  if (!is_usable(invite_only)) return {};
  const int64_t bytes = size_or_zero(blobs_.path_of(hash));
  const std::scoped_lock lock(mutex_);
  if (const auto object = stored_.find(blob_prefix(invite_only) + hash); object != stored_.end()) {
    object->second = {};
    return {bucket_.presigned({"GET", object->first})};
  }
  if (!copying_.contains(hash)) wanted_.emplace(bytes, hash);
  wished_.notify_one();
  return {.coming = true};
}

std::optional<std::string> BucketKeeper::next_wanted(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!wished_.wait(lock, stop, [&] { return !wanted_.empty(); }) || stop.stop_requested()) return std::nullopt;
  return *copying_.insert(wanted_.extract(wanted_.begin()).value().second).first;
}

void BucketKeeper::copy_wanted(const std::stop_token& stop) {
  while (const std::optional<std::string> next = next_wanted(stop)) {
    const std::string& hash = *next;
    std::call_once(old_uploads_removed_, [&] { attempt([&] { bucket_.remove_unfinished_uploads(prefix_, stop); }); });
    attempt([&] { copy(hash, stop); });
    const std::scoped_lock lock(mutex_);
    copying_.erase(hash);
  }
}

void BucketKeeper::copy(const std::string& hash, const std::stop_token& stop) {
  // It may also have been retired meanwhile, and the coordinator then ignores the report.
  if (!blobs_.is_sound(hash))
    return shared_.with([&](Coordinator& coordinator, double uptime) { coordinator.report_damage(hash, uptime); });
  const bool invite_only = is_invite_only();
  if (!is_usable(invite_only)) return;
  const std::string object = blob_prefix(invite_only) + hash;
  bucket_.put(object, blobs_.path_of(hash), stop);
  // The sweep that followed the closing has not seen this object.
  if (is_invite_only() != invite_only) return bucket_.remove(object, stop);
  const std::scoped_lock lock(mutex_);
  stored_[object] = {};
}

void BucketKeeper::keep_sweeping(const std::stop_token& stop) {
  std::optional<Stopwatch> since_sweep;
  bool swept_as_invite_only = false;
  const auto sweep_if_due = [&] {
    const bool invite_only = is_invite_only();
    if (since_sweep && since_sweep->seconds() < sweep_seconds && invite_only == swept_as_invite_only) return;
    since_sweep.emplace();
    swept_as_invite_only = invite_only;
    sweep(invite_only, stop);
  };
  do {
    attempt(sweep_if_due);
  } while (sleep_for(admission_poll_seconds, stop));
}

bool BucketKeeper::check_privacy(const std::stop_token& stop) {
  const ScratchFolder scratch(blobs_.incoming_folder());
  const std::string object = blob_prefix(true) + "probe";
  write_file(scratch.path() / "probe", "Can a stranger read this?");
  bucket_.put(object, scratch.path() / "probe", stop);
  const bool is_private = !bucket_.is_public(object, stop);
  bucket_.remove(object, stop);
  const std::scoped_lock lock(mutex_);
  if (!is_private && keeps_strangers_out_.value_or(true)) {
    log_(
        "Anybody can read the bucket, and the project is invite-only, so this server carries the traffic. Make the "
        "bucket private to use it again.");
  }
  keeps_strangers_out_ = is_private;
  return is_private;
}

void BucketKeeper::sweep(bool invite_only, const std::stop_token& stop) {
  const bool must_be_emptied = invite_only && !check_privacy(stop);
  const std::string blobs = blob_prefix(invite_only);
  const Stopwatch since_listing;
  const std::vector<std::string> listed = bucket_.list(prefix_, stop);
  const std::set<std::string> present(listed.begin(), listed.end());
  std::unique_lock lock(mutex_);
  std::erase_if(stored_, [&](const auto& entry) {
    return !present.contains(entry.first) && entry.second.seconds() > since_listing.seconds();
  });
  lock.unlock();

  for (const std::string& object : present) {
    const std::string hash = object.starts_with(blobs) ? object.substr(blobs.size()) : "";
    const bool is_retired = is_hex(hash, 32) && !shared_.with([&](Coordinator& coordinator, double) {
      return coordinator.is_published(hash);
    });
    lock.lock();
    const bool is_misplaced = must_be_emptied || object.starts_with(blob_prefix(!invite_only));
    const bool is_spent = is_retired || is_misplaced || stored_[object].seconds() > kept_seconds;
    if (is_spent) stored_.erase(object);
    lock.unlock();
    if (is_spent) bucket_.remove(object, stop);
  }
  bucket_.remove_hidden_versions(prefix_, stop);
}

std::string BucketKeeper::piece_name(const UploadTicket& ticket, int64_t offset) const {
  return formatted("{}uploads/{}-{}", prefix_, ticket.slot.file.filename().string(), offset);
}

std::vector<Piece> BucketKeeper::pieces_for(const UploadTicket& ticket) {
  std::vector<Piece> pieces;
  if (!is_usable(is_invite_only())) return pieces;
  for (int64_t offset = ticket.received; offset < ticket.slot.bytes && pieces.size() < max_pieces;
       offset += piece_bytes) {
    const int64_t bytes = piece_size(ticket, offset);
    pieces.push_back({bucket_.presigned({.method = "PUT", .object = piece_name(ticket, offset), .body_bytes = bytes}),
                      offset, bytes});
  }
  return pieces;
}

void BucketKeeper::collect_pieces(UploadTicket& ticket) {
  while (ticket.received < ticket.slot.bytes && !is_resting()) {
    const std::string name = piece_name(ticket, ticket.received);
    std::optional<std::string> piece;
    // One byte more shows a piece that is too long, which a store that ignores the signed size lets in.
    attempt([&] { piece = bucket_.start_of(name, piece_size(ticket, ticket.received) + 1, {}); });
    if (!piece) return;
    const bool fits = std::ssize(*piece) == piece_size(ticket, ticket.received);
    if (fits) {
      // At its own place, since the same result may be announced twice at once.
      write_into_file(ticket.slot.file, ticket.received, *piece);
      ticket.received += std::ssize(*piece);
      shared_.with([&](Coordinator& coordinator, double) { coordinator.count({.bytes_up = std::ssize(*piece)}); });
    }
    attempt([&] { bucket_.remove(name, {}); });
    if (!fits) return;
  }
}

}  // namespace lullwork
