#include "core/volunteer/work/heartbeat.h"

#include "core/base/clock.h"

namespace lullwork {

Heartbeat::Heartbeat(const Membership& project, const TransportFactory& make_transport, const SigningKey& identity,
                     const Unit& unit, int64_t first_count)
    : progress_(first_count),
      thread_([=, this, &project, id = unit.id, period = unit.lease_seconds / 4](const std::stop_token& stop) {
        while (sleep_for(period, stop)) {
          try {
            project.client(make_transport, stop).report(identity, {id, progress_});
          } catch (const std::exception&) {
            // The next beat tries again. If the lease runs out meanwhile, the result still earns credit.
            continue;
          }
        }
      }) {}

}  // namespace lullwork
