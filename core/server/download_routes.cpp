#include "core/server/download_routes.h"

#include "core/base/files/mapped_file.h"
#include "core/protocol/refusal.h"
#include "core/tensors/files/shard.h"

namespace lullwork {
namespace {

constexpr std::string_view blobs_route = "/v1/blobs/";

}  // namespace

DownloadRoutes::DownloadRoutes(const ProjectSetup& setup, SharedCoordinator& shared, ReadGate& read_gate,
                               ResultIntake& intake, BucketRelay* bucket)
    : shared_(shared),
      read_gate_(read_gate),
      bucket_(bucket),
      bucket_carries_everything_(setup.bucket.takes_uploads),
      blobs_(setup.blobs),
      offered_file_(setup.offered_file),
      served_blobs_(setup.blobs),
      pieces_(setup.blobs),
      drafter_(setup.has_drafts() ? std::make_unique<Drafter>(setup, shared, intake, bucket) : nullptr),
      peers_(setup.allows_peers ? std::make_unique<PeerDirectory>() : nullptr) {}

bool DownloadRoutes::has_route(std::string_view path) {
  return std::ranges::any_of(std::array{blobs_route, addresses_route, piece_lists_route, drafts_route, pieces_route},
                             [&](std::string_view route) { return path.starts_with(route); });
}

HttpResponse DownloadRoutes::get(const HttpRequest& request) {
  // This check comes first, so that a stranger cannot even learn whether the project has a blob.
  read_gate_.require_reader(request);
  const std::string& path = request.path;
  if (path.starts_with(blobs_route)) return blob(Hash(path.substr(blobs_route.size())));
  if (path.starts_with(pieces_route)) return piece(parse_hash_and_index(path.substr(pieces_route.size())));
  if (path.starts_with(piece_lists_route)) {
    const Hash hash(path.substr(piece_lists_route.size()));
    return from_intact_blob(hash, [&](const Path&) { return HttpResponse{200, encode_answer(pieces_.list_of(hash))}; });
  }
  if (path.starts_with(drafts_route)) {
    const auto [snapshot, first] = parse_hash_and_index(path.substr(drafts_route.size()));
    if (!drafter_) throw Refusal(RefusalCode::not_found, "This project has no drafts.");
    return {200, encode_answer(drafter_->list_for(snapshot, first))};
  }
  const Hash hash(path.substr(addresses_route.size()));
  require_published(hash);
  return {200, encode_answer(goes_through_bucket(hash) ? bucket_->address_of(hash) : BlobAddress{})};
}

// One device reads a shard, so copying it to the bucket saves the owner nothing, and a round may be waiting for it.
bool DownloadRoutes::goes_through_bucket(const Hash& hash) const {
  if (bucket_ == nullptr || bucket_carries_everything_) return bucket_ != nullptr;
  const Path file = blobs_.path_of(hash);
  const int64_t bytes = size_or_zero(file);
  return bytes == 0 || bytes >= min_pieced_bytes || !begins_like_shard(MappedFile(file).bytes());
}

bool DownloadRoutes::is_published(const Hash& hash) {
  return shared_.with(
      [&](Coordinator& coordinator, double) { return coordinator.ledger().blobs().is_published(hash); });
}

void DownloadRoutes::require_published(const Hash& hash) {
  if (!is_published(hash)) throw Refusal(RefusalCode::not_found, "The project does not serve that blob.");
}

HttpResponse DownloadRoutes::from_intact_blob(const Hash& hash,
                                              const std::function<HttpResponse(const Path& file)>& read) {
  require_published(hash);
  try {
    return read(served_blobs_.verified_file(hash));
  } catch (const DamagedBlob&) {
    shared_.with([&](Coordinator& coordinator, double uptime) { coordinator.damage().report(hash, uptime); });
  }
  // The blob may have been deleted on purpose in the meantime.
  require_published(hash);
  throw Refusal(RefusalCode::unavailable, "That blob is damaged on the server's disk. Try again later.");
}

HttpResponse DownloadRoutes::blob(const Hash& hash) {
  const auto send_file = [](const Path& file) { return HttpResponse{.file = file}; };
  // No unit reads some files of the model, such as its tokenizer, so the ledger does not publish them.
  const std::optional<Path> offered = offered_file_ ? offered_file_(hash) : std::nullopt;
  HttpResponse response = offered && !is_published(hash) ? send_file(*offered) : from_intact_blob(hash, send_file);
  // A shared cache would otherwise pass a member's download on to anybody.
  if (read_gate_.is_invite_only()) response.headers.emplace_back("Cache-Control", "private, no-store");
  return response;
}

HttpResponse DownloadRoutes::piece(const HashAndIndex& wanted) {
  const auto of_blob = [&](const Path&) { return HttpResponse{200, pieces_.piece_of(wanted.hash, wanted.index)}; };
  std::optional<std::string> drafted = drafter_ ? drafter_->piece_of(wanted.hash, wanted.index) : std::nullopt;
  HttpResponse response = drafted ? HttpResponse{200, std::move(*drafted)} : from_intact_blob(wanted.hash, of_blob);
  response.content_type = "application/octet-stream";
  shared_.with(
      [&](Coordinator& coordinator, double) { coordinator.count_traffic({.bytes_down = std::ssize(response.body)}); });
  return response;
}

// A volunteer needs a seat, so that nobody can collect addresses without taking part.
bool DownloadRoutes::may_meet_peers(const PublicKey& volunteer) {
  return shared_.with([&](Coordinator& coordinator, double) {
    return coordinator.seating().has_seat(volunteer) &&
           !coordinator.admission().why_not_admitted(volunteer, coordinator.ledger().project().rules());
  });
}

HttpResponse DownloadRoutes::exchange_peers(const FromVolunteer<PeersRequest>& request, const std::string& host) {
  PeersAnswer answer;
  if (!peers_ || !may_meet_peers(request.volunteer)) return {200, encode_answer(answer)};
  if (const std::optional<PeerAccess>& offer = request.message.offer; offer) {
    answer.offer = peers_->offer(request.volunteer, host, *offer);
  } else {
    answer.peers = peers_->introduce(
        host, [&](const PublicKey& peer) { return peer != request.volunteer && may_meet_peers(peer); });
  }
  return {200, encode_answer(answer)};
}

}  // namespace lullwork
