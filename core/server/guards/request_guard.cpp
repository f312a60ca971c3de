#include "core/server/guards/request_guard.h"

#include <cmath>

#include "core/base/binary.h"
#include "core/server/read_message.h"
#include "core/net/ip_address.h"
#include "core/protocol/refusal.h"

namespace lullwork {
namespace {

void require_no_wait(double seconds, std::string_view source) {
  if (seconds <= 0) return;
  Refusal refusal(refused::too_many_requests, formatted("Too many requests come from this {}.", source));
  refusal.retry_after_seconds = std::llround(std::ceil(seconds));
  throw Refusal(refusal);
}

}  // namespace

std::string address_group(const std::string& address) {
  constexpr IpAddress ipv6_loopback = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1};
  const std::optional<IpAddress> read = read_ip_address(host_of(address));
  if (!read) return "unknown";
  if (is_ipv4(*read) ? read->at(12) == 127 : *read == ipv6_loopback) return "";
  // One home has a whole /64.
  return to_hex(std::string(read->begin(), is_ipv4(*read) ? read->end() : read->begin() + 8));
}

void RequestGuard::admit_address(const std::string& peer, std::string_view forwarded_for) {
  // The client may have written all entries but the last.
  const std::string_view last = trimmed(forwarded_for.substr(forwarded_for.rfind(',') + 1));
  const std::string group = address_group(behind_proxy_ && !forwarded_for.empty() ? std::string(last) : peer);
  if (group.empty()) return;
  const std::scoped_lock lock(mutex_);
  require_no_wait(addresses_.charge(group, age_.seconds()), "address");
}

std::string RequestGuard::admit_message(std::string_view body) {
  RequestWithNonce request = read_message(open_stamp, body);
  const std::scoped_lock lock(mutex_);
  // First, so that replaying a volunteer's requests cannot use up its allowance.
  stamps_.pass(request.stamp, age_.seconds());
  require_no_wait(keys_.charge(request.stamp.volunteer, age_.seconds()), "volunteer");
  return std::move(request.envelope);
}

void RequestGuard::admit_read(const Nonce& stamp) {
  const std::scoped_lock lock(mutex_);
  stamps_.pass(stamp, age_.seconds());
}

std::string RequestGuard::ticket() {
  const std::scoped_lock lock(mutex_);
  return stamps_.current_ticket(age_.seconds());
}

}  // namespace lullwork
