#include "core/server/routes.h"

#include "core/base/binary.h"
#include "core/coordinator/trash.h"
#include "core/protocol/icon.h"
#include "core/protocol/invite.h"
#include "core/protocol/messages/credit_messages.h"
#include "core/server/read_message.h"
#include "core/server/refusal_responses.h"

namespace lullwork {
namespace {

constexpr std::string_view own_rank_route = "/v1/leaderboard/";

// Even an overloaded server must serve the work that is under way, and the owner.
RequestClass classify(const HttpRequest& request) {
  const std::string& path = request.path;
  if (path == "/v1/result" || path == peers_route || path == model_offer_route || path.starts_with(piece_lists_route))
    return RequestClass::slow;
  const bool is_essential = request.method == "PUT" || path == "/v1/progress" || path == "/v1/release" ||
                            path == "/healthz" || path == admin_command_route ||
                            (DownloadRoutes::has_route(path) && !path.starts_with(drafts_route));
  return is_essential ? RequestClass::essential : RequestClass::sheddable;
}

BlobFolder with_incoming_cleared(BlobFolder blobs) {
  blobs.clear_incoming();
  return blobs;
}

}  // namespace

Routes::Routes(const ProjectSetup& setup, bool behind_proxy)
    : key_(setup.key),
      key_chain_(setup.key_chain),
      request_guard_(setup.request_limits, behind_proxy),
      blobs_(with_incoming_cleared(setup.blobs)),
      log_(setup.log),
      offer_model_(setup.offer_model),
      shared_(setup),
      read_gate_(setup, shared_, request_guard_),
      bucket_(setup.bucket.url.empty() ? nullptr : std::make_unique<BucketRelay>(setup, shared_)),
      intake_(shared_, setup.bucket.takes_uploads ? bucket_.get() : nullptr, blobs_, key_chain_.name()),
      downloads_(setup, shared_, read_gate_, intake_, bucket_.get()),
      site_(setup) {}

HttpHandlers Routes::handlers() {
  HttpHandlers handlers{.classify = classify, .error_response = refusal_response};
  handlers.upload_slot = [this](const std::string& path) { return intake_.slot_for(path); };
  handlers.count = [this](int64_t received, int64_t sent) {
    bytes_up_ += received;
    bytes_down_ += sent;
  };
  handlers.handle = [this](const HttpRequest& request, const std::shared_ptr<Reply>& reply) { handle(request, reply); };
  handlers.admit = [this](const std::string& peer, std::string_view forwarded_for) {
    request_guard_.admit_address(peer, forwarded_for);
  };
  return handlers;
}

int64_t Routes::tick() {
  const int64_t seen = shared_.with([&](Coordinator& coordinator, double uptime) {
    flush_traffic(coordinator);
    coordinator.tick(uptime);
    health_.set_condition({.invite_only = coordinator.admission().is_invite_only(),
                           .lacks_disk_space = coordinator.disk().is_full() || coordinator.quota().is_exceeded(),
                           .damage = coordinator.damage().describe()});
    const int64_t changes = waiters_.serve(coordinator, uptime);
    health_.record_tick(age_.seconds());
    return changes;
  });
  empty_trash(blobs_);
  return seen;
}

void Routes::drop_waiters() {
  shared_.with([&](Coordinator&, double) { waiters_.clear(); });
}

ProjectStatus Routes::status() {
  return shared_.with([&](Coordinator& coordinator, double) {
    flush_traffic(coordinator);
    return coordinator.status();
  });
}

void Routes::flush_traffic(Coordinator& coordinator) {
  coordinator.count_traffic({.bytes_up = bytes_up_.exchange(0), .bytes_down = bytes_down_.exchange(0)});
}

void Routes::log_error(const std::string& context, const std::exception& error) {
  log_(formatted("{} {}", context, error.what()));
  if (dynamic_cast<const DamagedDatabase*>(&error) != nullptr) set_fatal_error(error);
}

void Routes::handle(HttpRequest request, const std::shared_ptr<Reply>& reply) {
  try {
    // An admin command answers a challenge, and so needs no nonce.
    if (request.method == "POST" && request.path != admin_command_route)
      request.body = request_guard_.admit_message(request.body);
    if (request.method == "POST" && request.path == "/v1/lease") {
      request_lease(read_message(open_lease_request, request.body, key_chain_.name()), reply);
    } else {
      reply->send(route(request));
    }
  } catch (const Refusal& refusal) {
    reply->send(response_to(refusal));
  } catch (const std::exception& error) {
    // The cause may name the owner's files, so only the owner sees it.
    log_error(formatted("Could not answer {} {}.", request.method, request.path), error);
    reply->send(response_to({RefusalCode::unavailable, "The server has a problem of its own. Try again later."}));
  }
}

HttpResponse Routes::route(const HttpRequest& request) {
  if (request.method == "GET") {
    if (std::optional<HttpResponse> response = get_public(request)) return std::move(*response);
    if (std::optional<HttpResponse> response = get_as_member(request)) return std::move(*response);
  }
  if (request.method == "POST") {
    if (std::optional<HttpResponse> response = post(request)) return std::move(*response);
  }
  // The HTTP server has already written the body of a PUT to its upload slot.
  if (request.method == "PUT") return {200, encode_answer(ResultAnswer{})};
  throw Refusal(RefusalCode::not_found,
                "This is a Lullwork project's server. To join it, give its invite link to Lullwork.");
}

std::optional<HttpResponse> Routes::get_public(const HttpRequest& request) {
  const std::string& path = request.path;
  if (path == "/") return site_.page(request.accepts_gzip);
  if (path == "/metrics") {
    read_gate_.refuse_wrong_token(request);
    return site_.metrics(read_gate_.has_metrics_token(request));
  }
  if (path == "/healthz") return health_.response(read_gate_.has_metrics_token(request), age_.seconds());
  if (path == keys_route) return HttpResponse{200, encode_key_chain(key_chain_)};
  if (path == challenge_route) return HttpResponse{200, sign_challenge(key_, shared_.gate().challenge())};
  if (path == "/v1/status") return HttpResponse{200, sign_status(key_, public_part_of(status()))};
  if (path == icon_route) return site_.icon();
  if (path.starts_with(invite_check_route)) {
    const Hash secret_hash(path.substr(invite_check_route.size()));
    shared_.with([&](Coordinator& coordinator, double) { coordinator.admission().check_invite(secret_hash); });
    return HttpResponse{200, encode_joined()};
  }
  if (path == "/v1/leaderboard") return leaderboard(PublicKey());
  if (path.starts_with(own_rank_route)) return leaderboard(PublicKey(path.substr(own_rank_route.size())));
  return std::nullopt;
}

std::optional<HttpResponse> Routes::get_as_member(const HttpRequest& request) {
  const std::string& path = request.path;
  if (path.starts_with(credit_report_route)) return credit_report(request);
  if (DownloadRoutes::has_route(path)) return downloads_.get(request);
  if (path != "/v1/manifest" && path != full_status_route && path != model_offer_route) return std::nullopt;
  read_gate_.require_reader(request);
  if (path == model_offer_route) return model_offer();
  if (path == full_status_route) return HttpResponse{200, sign_status(key_, status())};
  return HttpResponse{200, shared_.with([](Coordinator& coordinator, double) { return coordinator.manifest(); })};
}

std::optional<HttpResponse> Routes::post(const HttpRequest& request) {
  const std::string& path = request.path;
  const PublicKey& project = key_chain_.name();
  if (path == "/v1/join") {
    const auto join = read_message(open_join, request.body, project);
    shared_.with([&](Coordinator& coordinator, double) { coordinator.admission().redeem(join); });
    return HttpResponse{200, encode_joined()};
  }
  if (path == "/v1/profile") {
    const auto profile = read_message(open_profile, request.body, project);
    const ProfileAnswer answer =
        shared_.with([&](Coordinator& coordinator, double) { return coordinator.roster().introduce(profile); });
    return HttpResponse{200, encode_answer(answer)};
  }
  if (path == "/v1/progress") {
    const auto report = read_message(open_progress_report, request.body, project);
    const bool held = shared_.with(
        [&](Coordinator& coordinator, double uptime) { return coordinator.leases().renew(report, uptime); });
    return HttpResponse{200, encode_lease_held(held)};
  }
  if (path == "/v1/release") return release_device(read_message(open_release, request.body, project));
  if (path == peers_route) {
    return downloads_.exchange_peers(read_message(open_peers_request, request.body, project),
                                     request_guard_.client_address(request.remote_address, request.forwarded_for));
  }
  if (path == "/v1/result") return submit_result(request.body);
  if (path == admin_command_route)
    return run_admin_command(read_message(open_admin_command, request.body, key_.public_key()));
  return std::nullopt;
}

void Routes::request_lease(const FromVolunteer<LeaseRequest>& request, const std::shared_ptr<Reply>& reply) {
  shared_.with(
      [&](Coordinator& coordinator, double uptime) { waiters_.answer_or_hold(coordinator, request, reply, uptime); });
}

HttpResponse Routes::release_device(const FromVolunteer<Release>& release) {
  shared_.with([&](Coordinator& coordinator, double uptime) {
    waiters_.dismiss(coordinator, release.volunteer, release.message.device);
    coordinator.leases().release(release, uptime);
  });
  return {200, encode_lease_held(false)};
}

HttpResponse Routes::submit_result(const std::string& envelope) {
  ResultAnswer answer = intake_.submit(envelope);
  // A stored receipt may have been signed with an earlier key, which volunteers now refuse.
  if (answer.receipt) answer.receipt = signed_again(key_, "receipt", *answer.receipt);
  return {200, encode_answer(answer)};
}

HttpResponse Routes::run_admin_command(const SignedAdminCommand& signed_command) {
  const AdminResult result = shared_.gate().pass(signed_command, [&](const AdminCommand& command) {
    return shared_.with([&](Coordinator& coordinator, double uptime) { return coordinator.execute(command, uptime); });
  });
  return {200, sign(key_, signed_command.nonce, result)};
}

HttpResponse Routes::model_offer() {
  const std::optional<ModelOffer> offer = offer_model_ ? offer_model_() : std::nullopt;
  if (!offer) throw Refusal(RefusalCode::not_found, "This project writes a data set, and trains no model.");
  return {200, sign(key_, *offer)};
}

HttpResponse Routes::leaderboard(const PublicKey& volunteer) {
  if (!volunteer.empty() && !is_hex(volunteer.hex(), 32))
    throw Refusal(RefusalCode::malformed, "A volunteer's key has 64 lower-case hexadecimal digits.");
  const Leaderboard board = shared_.with(
      [&](Coordinator& coordinator, double) { return coordinator.ledger().volunteers().leaderboard(volunteer); });
  return {200, sign(key_, board)};
}

HttpResponse Routes::credit_report(const HttpRequest& request) {
  const CreditQuery query = parse_credit_query(request.path);
  // A report's reasons can quote losses, so strangers may not read it. A banned volunteer may still read its own.
  read_gate_.require_reader(request, query.volunteer);
  const CreditReport report = shared_.with(
      [&](Coordinator& coordinator, double) { return coordinator.credit_report(query.volunteer, query.first_unit); });
  return {200, sign(key_, report)};
}

}  // namespace lullwork
