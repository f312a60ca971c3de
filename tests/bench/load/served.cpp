#include "tests/bench/load/served.h"

#include <algorithm>
#include <future>
#include <nlohmann/json.hpp>

#include "core/base/process/this_process.h"
#include "core/crypto/certificate.h"
#include "tests/support/processes.h"

namespace lullwork {

Served::Served(int64_t rounds, const Overrides& overrides, const std::function<void(const ProjectFolder&)>& prepare)
    : project_(rounds, overrides, "base", 400'000) {
  if (prepare) prepare(project_.folder());
  // Nobody reads its log meanwhile, and a full pipe would stop it.
  server_ = std::make_unique<Running>(
      "/bin/sh", Words{"-c", R"(exec "$@" 2>/dev/null)", "sh", sibling_program("lullwork"), "serve",
                       project_.folder().path(), "--listen", "127.0.0.1:0", "--json"});
  invite_ = parse_invite(Json::parse(server_->first_line()).at("link").get<std::string>());
  process_ = server_->process().processId();
  for (const Stopwatch waited; has_job(); sleep_for(0.2)) {
    if (waited.seconds() > 300) fail("The server's first jobs took over five minutes.");
  }
}

std::unique_ptr<Transport> Served::connection() const { return curl_transport(tls_pin(invite_.project_key)); }

bool Served::has_job() const { return Ledger(project_.folder().ledger_file()).owner_jobs().first().has_value(); }

double quantile(std::vector<double> values, double fraction) {
  std::ranges::sort(values);
  return values.at(static_cast<size_t>(fraction * static_cast<double>(values.size() - 1)));
}

double peak_megabytes(int64_t process) {
  try {
    return static_cast<double>(process_figure(process, "status", "VmHWM")) * 1024 / 1e6;
  } catch (const Error&) {
    return 0;
  }
}

void all_at_once(int count, const std::function<void(size_t number)>& action) {
  std::vector<std::future<void>> threads;
  threads.reserve(count);
  for (int number = 0; number < count; ++number) threads.push_back(std::async(std::launch::async, action, number));
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace lullwork
