#include "core/server/routes.h"

#include <algorithm>

#include "core/base/binary.h"
#include "core/server/admin_routes.h"
#include "core/server/read_message.h"
#include "core/coordinator/trash.h"

namespace lullwork {
namespace {

constexpr double unhealthy_after_seconds = 30;
constexpr std::string_view blobs_route = "/v1/blobs/";
constexpr std::string_view own_place_route = "/v1/leaderboard/";

// Work that is under way must get through, and so must the owner.
Lane lane_of(const HttpRequest& request) {
  if (request.path == "/v1/result") return Lane::slow;
  const bool is_vital = request.method == "PUT" || request.path == "/v1/progress" || request.path == "/v1/release" ||
                        request.path == "/healthz" || request.path == order_route ||
                        request.path.starts_with(blobs_route) || request.path.starts_with(addresses_route);
  return is_vital ? Lane::vital : Lane::ordinary;
}

BlobFolder cleared(BlobFolder blobs) {
  blobs.clear_incoming();
  return blobs;
}

}  // namespace

Routes::Routes(const ProjectSetup& setup, bool behind_proxy)
    : key_(setup.key),
      succession_(setup.succession),
      guard_(setup.request_limits, behind_proxy),
      blobs_(cleared(setup.blobs)),
      log_(setup.log),
      shared_(setup),
      gate_(setup, shared_, guard_),
      bucket_(setup.bucket.url.empty() ? nullptr : std::make_unique<BucketKeeper>(setup, shared_)),
      intake_(shared_, bucket_.get(), blobs_, succession_.name()),
      site_(setup) {}

HttpHandlers Routes::handlers() {
  return {
      [this](const std::string& path) { return intake_.slot_for(path); },
      [this](int64_t received, int64_t sent) {
        bytes_up_ += received;
        bytes_down_ += sent;
      },
      [this](const HttpRequest& request, const std::shared_ptr<Reply>& reply) { handle(request, reply); },
      [this](const std::string& peer, std::string_view forwarded_for) { guard_.admit_address(peer, forwarded_for); },
      lane_of};
}

ProjectStatus Routes::status() {
  return shared_.with([&](Coordinator& coordinator, double) {
    collect_traffic(coordinator);
    return coordinator.status();
  });
}

void Routes::collect_traffic(Coordinator& coordinator) {
  coordinator.count({.bytes_up = bytes_up_.exchange(0), .bytes_down = bytes_down_.exchange(0)});
}

void Routes::require_healthy() {
  shared_.with([&](Coordinator&, double) {
    if (!failure_.empty()) throw Error(failure_);
  });
}

void Routes::report(const std::string& context, const std::exception& error) {
  log_(formatted("{} {}", context, error.what()));
  if (dynamic_cast<const DamagedDatabase*>(&error) != nullptr) give_up(error);
}

void Routes::give_up(const std::exception& error) {
  shared_.with([&](Coordinator&, double) { failure_ = error.what(); });
  given_up_ = true;
}

void Routes::handle(HttpRequest request, const std::shared_ptr<Reply>& reply) {
  try {
    // An order has a challenge in place of a stamp.
    if (request.method == "POST" && request.path != order_route) request.body = guard_.admit_message(request.body);
    if (request.method == "POST" && request.path == "/v1/lease") {
      ask_for_work(read_message(open_lease_request, request.body, succession_.name()), reply);
    } else {
      reply->send(route(request));
    }
  } catch (const Refusal& refusal) {
    reply->send(response_to(refusal));
  } catch (const std::exception& error) {
    // The cause may name the owner's files, so only the owner sees it.
    report(formatted("Could not answer {} {}.", request.method, request.path), error);
    reply->send(response_to({refused::unavailable, "The server has a problem of its own. Try again later."}));
  }
}

HttpResponse Routes::route(const HttpRequest& request) {
  const std::string& project = succession_.name();
  const auto is = [&](std::string_view method, std::string_view path) {
    return request.method == method && request.path == path;
  };
  if (request.method == "GET") {
    if (std::optional<HttpResponse> response = read_public(request)) return std::move(*response);
    if (std::optional<HttpResponse> response = read_as_member(request)) return std::move(*response);
  }
  if (is("POST", "/v1/profile")) {
    const auto profile = read_message(open_profile, request.body, project);
    return {200, encode_answer(
                     shared_.with([&](Coordinator& coordinator, double) { return coordinator.introduce(profile); }))};
  }
  if (is("POST", "/v1/progress")) {
    const auto report = read_message(open_progress_report, request.body, project);
    return {200, encode_lease_held(shared_.with(
                     [&](Coordinator& coordinator, double uptime) { return coordinator.renew(report, uptime); }))};
  }
  if (is("POST", "/v1/release")) {
    leave(read_message(open_release, request.body, project));
    return {200, encode_lease_held(false)};
  }
  if (is("POST", "/v1/result")) return take_result(request.body);
  if (std::optional<HttpResponse> response = answer_admin(request, shared_, key_, project)) return std::move(*response);
  if (request.method == "PUT") return {200, encode_answer(ResultAnswer{})};
  throw Refusal(refused::not_found,
                "This is a Lullwork project's server. To join it, give its invite link to Lullwork.");
}

std::optional<HttpResponse> Routes::read_public(const HttpRequest& request) {
  const std::string& path = request.path;
  if (path == "/") return site_.page(request.accepts_gzip);
  if (path == "/metrics") {
    gate_.refuse_wrong_token(request);
    return site_.metrics(gate_.has_metrics_token(request));
  }
  if (path == "/healthz") return health(request);
  if (path == keys_route) return HttpResponse{200, encode_succession(succession_)};
  if (path == "/v1/status") return HttpResponse{200, sign_status(key_, public_part_of(status()))};
  if (path == "/v1/leaderboard") return leaderboard("");
  if (path.starts_with(own_place_route)) return leaderboard(path.substr(own_place_route.size()));
  return std::nullopt;
}

std::optional<HttpResponse> Routes::read_as_member(const HttpRequest& request) {
  const std::string& path = request.path;
  if (path.starts_with(verdicts_route)) return verdicts(request);
  const bool is_blob = path.starts_with(blobs_route);
  const bool is_address = path.starts_with(addresses_route);
  if (!is_blob && !is_address && path != "/v1/manifest" && path != full_status_route) return std::nullopt;
  // First, so that a stranger cannot even learn whether the project has a blob.
  gate_.require_reader(request);
  if (is_blob) return blob(published(path.substr(blobs_route.size())));
  if (is_address) return address_of(published(path.substr(addresses_route.size())));
  if (path == full_status_route) return HttpResponse{200, sign_status(key_, status())};
  return HttpResponse{200, shared_.with([](Coordinator& coordinator, double) { return coordinator.manifest(); })};
}

HttpResponse Routes::take_result(const std::string& envelope) {
  ResultAnswer answer = intake_.submit(envelope);
  // It may have been stored under a key that volunteers now refuse.
  if (answer.receipt) answer.receipt = under_key(key_, "receipt", *answer.receipt);
  return {200, encode_answer(answer)};
}

HttpResponse Routes::health(const HttpRequest& request) {
  const auto answer = [](int status, const std::string& text) {
    return HttpResponse{.status = status, .body = text, .content_type = "text/plain; charset=utf-8"};
  };
  if (given_up_) return answer(503, "The server cannot go on. Its log says why.\n");
  if (const std::scoped_lock lock(damage_mutex_); !damage_.empty()) {
    // A blob's hash would let a stranger confirm a guess at the base model or the data.
    const bool may_name_it = !invite_only_ || gate_.has_metrics_token(request);
    return answer(503, may_name_it ? damage_ + "\n" : "A file of the project is damaged. Its log says which.\n");
  }
  if (short_of_room_) return answer(503, "The project is paused for want of disk. The log says how much.\n");
  if (age_.seconds() > books_kept_at_ + unhealthy_after_seconds)
    return answer(503, "The server cannot keep its books. See its log, and its disk.\n");
  return answer(200, "ok\n");
}

std::string Routes::published(std::string hash) {
  if (!shared_.with([&](Coordinator& coordinator, double) { return coordinator.is_published(hash); }))
    throw Refusal(refused::not_found, "The project does not serve that blob.");
  return hash;
}

HttpResponse Routes::blob(const std::string& hash) {
  try {
    HttpResponse response{.file = served_.sound_file(hash)};
    // A cache on the way would pass a member's download on to anybody.
    if (gate_.is_invite_only()) response.headers.emplace_back("Cache-Control", "private, no-store");
    return response;
  } catch (const DamagedBlob&) {
    shared_.with([&](Coordinator& coordinator, double uptime) { coordinator.report_damage(hash, uptime); });
  }
  // It may have been deleted on purpose in the meantime.
  published(hash);
  throw Refusal(refused::unavailable, "That blob is damaged on the server's disk. Try again later.");
}

HttpResponse Routes::address_of(const std::string& hash) {
  return {200, encode_answer(bucket_ ? bucket_->address_of(hash) : BlobAddress{})};
}

HttpResponse Routes::verdicts(const HttpRequest& request) {
  const VerdictsWanted wanted = parse_verdicts_path(request.path);
  // Their reasons can quote losses. A volunteer who has been banned still learns what became of its own credit.
  gate_.require_reader(request, wanted.volunteer);
  return {200, sign(key_, shared_.with([&](Coordinator& coordinator, double) {
            return coordinator.verdicts(wanted.volunteer, wanted.first_unit);
          }))};
}

HttpResponse Routes::leaderboard(const std::string& volunteer) {
  if (!volunteer.empty() && !is_hex(volunteer, 32))
    throw Refusal(refused::malformed, "A volunteer's key has 64 lower-case hexadecimal digits.");
  return {
      200,
      sign(key_, shared_.with([&](Coordinator& coordinator, double) { return coordinator.leaderboard(volunteer); }))};
}

void Routes::ask_for_work(const FromVolunteer<LeaseRequest>& request, const std::shared_ptr<Reply>& reply) {
  shared_.with([&](Coordinator& coordinator, double uptime) {
    dismiss_waiter(coordinator, request.volunteer, request.message.device);
    const LeaseOutcome outcome = lease_if_readable(coordinator, request, uptime);
    if (outcome.worth_waiting && request.message.wait_seconds > 0) {
      // In the order of their last units, so that each gets the rows that it has fetched ahead.
      const int64_t last_unit = coordinator.last_unit_of({request.volunteer, request.message.device});
      const auto later = std::ranges::upper_bound(waiters_, last_unit, {}, &Waiter::last_unit);
      waiters_.insert(later, {request, reply, uptime + request.message.wait_seconds, last_unit});
    } else {
      reply->send({200, encode_answer(outcome.answer)});
    }
  });
}

void Routes::leave(const FromVolunteer<Release>& release) {
  shared_.with([&](Coordinator& coordinator, double uptime) {
    dismiss_waiter(coordinator, release.volunteer, release.message.device);
    coordinator.release(release, uptime);
  });
}

// A device has one request waiting at most. An older one would otherwise take the lease that a newer one was given.
void Routes::dismiss_waiter(Coordinator& coordinator, const std::string& volunteer, const std::string& device) {
  waiters_.remove_if([&](const Waiter& waiter) {
    if (waiter.request.volunteer != volunteer || waiter.request.message.device != device) return false;
    waiter.reply->send({200, encode_answer(LeaseAnswer{.manifest = manifest_for(coordinator, volunteer),
                                                       .reason = "This device sent a newer request."})});
    return true;
  });
}

void Routes::serve_waiters(Coordinator& coordinator, double uptime, bool something_changed) {
  // First, so that no rows are kept for them.
  waiters_.remove_if([&](const Waiter& waiter) {
    const bool gone = waiter.reply->client_is_gone();
    if (gone) coordinator.release({waiter.request.volunteer, {waiter.request.message.device}}, uptime);
    return gone;
  });
  for (auto waiter = waiters_.begin(); waiter != waiters_.end();) {
    waiter->request.message.wait_seconds = std::max(0.0, waiter->until - uptime);
    const bool time_is_up = uptime >= waiter->until;
    if (something_changed || time_is_up) {
      const LeaseOutcome outcome = lease_if_readable(coordinator, waiter->request, uptime);
      if (!outcome.worth_waiting || time_is_up) {
        waiter->reply->send({200, encode_answer(outcome.answer)});
        waiter = waiters_.erase(waiter);
        continue;
      }
    }
    ++waiter;
  }
}

int64_t Routes::keep_books() {
  const int64_t seen = shared_.with([&](Coordinator& coordinator, double uptime) {
    collect_traffic(coordinator);
    coordinator.tick(uptime);
    invite_only_ = coordinator.is_invite_only();
    short_of_room_ = coordinator.disk_is_full() || coordinator.is_over_quota();
    {
      std::string damage = coordinator.describe_damage();
      const std::scoped_lock lock(damage_mutex_);
      damage_ = std::move(damage);
    }
    const int64_t changes = coordinator.changes();
    serve_waiters(coordinator, uptime, changes != changes_served_);
    books_kept_at_ = age_.seconds();
    return changes_served_ = changes;
  });
  empty_trash(blobs_);
  return seen;
}

void Routes::drop_waiters() {
  shared_.with([&](Coordinator&, double) { waiters_.clear(); });
}

}  // namespace lullwork
