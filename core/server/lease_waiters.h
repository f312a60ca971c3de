// A lease request is a long poll. LeaseWaiters holds each request until there is work for it or its wait is over.
#pragma once

#include <list>
#include <memory>

#include "core/coordinator/coordinator.h"
#include "core/http/http_server.h"

namespace lullwork {

// Call every member function under the coordinator's lock.
class LeaseWaiters {
 public:
  void answer_or_hold(Coordinator& coordinator, const FromVolunteer<LeaseRequest>& request,
                      const std::shared_ptr<Reply>& reply, double uptime);
  // Answers the device's waiting request, if it has one, without a unit.
  void dismiss(Coordinator& coordinator, const PublicKey& volunteer, const std::string& device);
  // Answers the requests that need wait no longer. Returns the count of the coordinator's changes that it has seen.
  int64_t serve(Coordinator& coordinator, double uptime);
  // Drops all requests without an answer.
  void clear() { waiters_.clear(); }

 private:
  struct Waiter {
    FromVolunteer<LeaseRequest> request;
    std::shared_ptr<Reply> reply;
    // The wait ends at this uptime.
    double deadline = 0;
    int64_t last_unit = 0;
  };

  // The waiters are in the order of their last units, so that each gets the rows that it has prefetched.
  std::list<Waiter> waiters_;
  int64_t changes_seen_ = 0;
};

}  // namespace lullwork
