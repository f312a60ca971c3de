#include "core/volunteer/volunteer_context.h"

#include <cmath>

#include "core/platform/system_settings.h"
#include "core/volunteer/history/history_rescue.h"
#include "core/volunteer/models/model_download.h"

namespace lullwork {
namespace {
constexpr uintmax_t max_log_bytes = 1 << 20;
}

NetworkSettings network_settings_of(const Preferences& preferences, const std::string& system_proxy) {
  const auto in_bytes = [](double megabits) { return std::llround(std::ceil(megabits * 1e6 / 8)); };
  return {preferences.proxy.empty() ? system_proxy : preferences.proxy, in_bytes(preferences.upload_mbit_per_second),
          in_bytes(preferences.download_mbit_per_second)};
}

VolunteerContext::~VolunteerContext() {
  usage.add_traffic(local_time(unix_time()).day, network.take_bytes_moved());
  usage.save();
}

VolunteerContext::VolunteerContext(VolunteerOptions given)
    : options(std::move(given)),
      home(options.home),
      lock(home.folder()),
      identity(home.identity()),
      settings(home.settings_file()),
      history_problem(rescue_history(home.history_file())),
      history(home.history_file()),
      usage(history),
      transports(options.edges.adapt_transports(network.transports())),
      projects(home, history, options.has_window),
      finished_projects(home.finished_folder(), log_to_file(home.log_file(), max_log_bytes)),
      log_file_(log_to_file(home.log_file(), max_log_bytes)) {
  if (!history_problem.empty()) log(history_problem);
  if (options.has_window) kept_models_ = list_kept_models(home);
  ask_system_for_proxy();
}

void VolunteerContext::log(const std::string& line) const {
  log_file_(line);
  options.log(line);
}

bool VolunteerContext::is_wanted(const Membership& project) const {
  const JoinedProject joined = project.joined();
  return joined.donating && !joined.finished && options.overrides.allows_project(project.key());
}

bool VolunteerContext::is_wanted(const Membership& project, const DeviceInfo& device) const {
  if (!is_wanted(project)) return false;
  const RunOverrides& overrides = options.overrides;
  if (device.gpu || overrides.device == device.id || overrides.cpu_without_gpu || settings.current().uses(device))
    return true;
  const std::scoped_lock guard(mutex_);
  return cpu_lent_to_ == project.key();
}

void VolunteerContext::lend_cpu_to(const PublicKey& project) {
  const std::scoped_lock guard(mutex_);
  cpu_lent_to_ = project;
}

bool VolunteerContext::is_cpu_lent() const {
  const std::scoped_lock guard(mutex_);
  const SharedMembership project = projects.find(cpu_lent_to_);
  return project && is_wanted(*project);
}

void VolunteerContext::announce_history_change() {
  ++history_revision;
  options.on_change();
}

std::vector<KeptModelView> VolunteerContext::kept_models() const {
  const std::scoped_lock guard(mutex_);
  return kept_models_;
}

void VolunteerContext::refresh_kept_models() {
  std::vector<KeptModelView> models = list_kept_models(home);
  std::unique_lock guard(mutex_);
  kept_models_ = std::move(models);
  guard.unlock();
  options.on_change();
}

void VolunteerContext::configure_network() {
  const std::scoped_lock guard(mutex_);
  network.configure(network_settings_of(settings.current(), system_proxy_));
}

WebClientOptions VolunteerContext::web_options() {
  const std::scoped_lock guard(mutex_);
  return {network_settings_of(settings.current(), system_proxy_).proxy,
          [this](const BytesMoved& moved) { usage.add_traffic(local_time(unix_time()).day, moved); },
          [this](int64_t bytes, const std::stop_token& stop) { return network.wait_for_upload_grant(bytes, stop); },
          [this](int64_t bytes, int64_t received, const std::stop_token& stop) {
            network.wait_after_download(bytes, received, stop);
          }};
}

void VolunteerContext::ask_system_for_proxy() {
  try {
    const std::string proxy = system_proxy();
    validate_proxy(proxy);
    const std::scoped_lock guard(mutex_);
    system_proxy_ = proxy;
  } catch (const Error& error) {
    log(formatted("The system's proxy cannot be used. {}", error.what()));
  }
  configure_network();
}

}  // namespace lullwork
