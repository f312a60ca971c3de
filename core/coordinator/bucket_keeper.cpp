#include "core/coordinator/bucket_keeper.h"

#include "core/base/binary.h"

namespace lullwork {
namespace {

// The most that a broken upload loses.
constexpr int64_t piece_bytes = 4 << 20;
constexpr double rest_seconds = 60;
constexpr double sweep_seconds = 60;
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
  threads_.emplace_back([this](const std::stop_token& stop) {
    do {
      attempt([&] { sweep(stop); });
    } while (sleep_for(sweep_seconds, stop));
  });
  for (int count = 0; count < copiers; ++count)
    threads_.emplace_back([this](const std::stop_token& stop) { copy_wanted(stop); });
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
  if (is_resting()) return {};
  const int64_t bytes = size_or_zero(blobs_.path_of(hash));
  const std::scoped_lock lock(mutex_);
  if (const auto object = stored_.find(blob_prefix_ + hash); object != stored_.end()) {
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
    // It may also have been retired meanwhile, and the coordinator then ignores the report.
    const bool is_sound = blobs_.is_sound(hash);
    if (!is_sound)
      attempt([&] { shared_.with([&](Coordinator& books, double uptime) { books.report_damage(hash, uptime); }); });
    const bool copied = is_sound && attempt([&] { bucket_.put(blob_prefix_ + hash, blobs_.path_of(hash), stop); });
    const std::scoped_lock lock(mutex_);
    copying_.erase(hash);
    if (copied) stored_[blob_prefix_ + hash] = {};
  }
}

void BucketKeeper::sweep(const std::stop_token& stop) {
  const Stopwatch since_listing;
  const std::vector<std::string> listed = bucket_.list(prefix_, stop);
  const std::set<std::string> present(listed.begin(), listed.end());
  std::unique_lock lock(mutex_);
  std::erase_if(stored_, [&](const auto& entry) {
    return !present.contains(entry.first) && entry.second.seconds() > since_listing.seconds();
  });
  lock.unlock();

  for (const std::string& object : present) {
    const std::string hash = object.starts_with(blob_prefix_) ? object.substr(blob_prefix_.size()) : "";
    const bool is_retired = is_hex(hash, 32) && !shared_.with([&](Coordinator& coordinator, double) {
      return coordinator.is_published(hash);
    });
    lock.lock();
    const bool is_spent = is_retired || stored_[object].seconds() > kept_seconds;
    if (is_spent) stored_.erase(object);
    lock.unlock();
    if (is_spent) bucket_.remove(object, stop);
  }
}

std::string BucketKeeper::piece_name(const UploadTicket& ticket, int64_t offset) const {
  return formatted("{}uploads/{}-{}", prefix_, ticket.slot.file.filename().string(), offset);
}

std::vector<Piece> BucketKeeper::pieces_for(const UploadTicket& ticket) {
  std::vector<Piece> pieces;
  if (is_resting()) return pieces;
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
