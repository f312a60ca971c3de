#include "core/owner/host/host_controller.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/net/url.h"
#include "core/owner/admin/change_settings.h"

namespace lullwork {
namespace {

constexpr size_t max_recent_projects = 20;
constexpr size_t max_listed_volunteers = 20;
constexpr uintmax_t max_hosting_log_bytes = 1'000'000;

// The command line may have served the project, and given out invites with its port.
uint16_t port_served_last(const Path& folder) {
  try {
    return Url(last_served_origin(folder).value_or("")).port().value_or(default_host_port);
  } catch (const Error&) {
    return default_host_port;
  }
}

// The ledger keeps leases while the server is down, but nobody can work on them until it is back.
void show_nobody_at_work(HostView& view) {
  for (ExpertStatus& expert : view.status.experts) expert.at_work = false;
  for (VolunteerRecord& volunteer : view.volunteers) volunteer.at_work = false;
}

}  // namespace

void HostController::restore() {
  if (!std::filesystem::exists(state_file())) return;
  try {
    state_ = read_hosting_state(state_file());
  } catch (const NewerFormat& error) {
    state_file_is_newer_ = true;
    fail("Cannot use {}. {} Until then, what you host is forgotten at the next start.", state_file().string(),
         error.what());
  } catch (const Error& error) {
    const Path kept = state_file().concat(".damaged");
    std::filesystem::rename(state_file(), kept);
    fail("Cannot use {}. {} It is kept as {}. Open your project's folder again.", state_file().string(), error.what(),
         kept.filename().string());
  }
  if (state_.open) load_project(state_.projects.front().folder);
}

void HostController::resume_serving() {
  if (project_ && state_.serving) start_server(state_.projects.front());
}

void HostController::save() const {
  if (!state_file_is_newer_) write_hosting_state(state_file(), state_);
}

void HostController::save_unfinished_form(const ProjectForm& form) {
  state_.unfinished = form;
  save();
}

void HostController::load_project(const Path& folder) {
  auto project = std::make_unique<ProjectFolder>(folder);
  administration_ = std::make_unique<Administration>(folder);
  stop_server();
  project_ = std::move(project);
  view_ = {};
  volunteer_filter_ = nullptr;
}

void HostController::open(const Path& folder, std::optional<uint16_t> port) {
  const Path full = std::filesystem::weakly_canonical(folder);
  load_project(full);
  std::vector<HostingConfig>& projects = state_.projects;
  const auto known = std::ranges::find(projects, full, &HostingConfig::folder);
  const HostingConfig hosting =
      known != projects.end() && !port ? *known : HostingConfig{full, port.value_or(port_served_last(full))};
  if (known != projects.end()) projects.erase(known);
  projects.insert(projects.begin(), hosting);
  if (projects.size() > max_recent_projects) projects.pop_back();
  state_.open = true;
  state_.serving = false;
  save();
}

void HostController::open_created(const Path& folder, uint16_t port) {
  state_.unfinished.reset();
  open(folder, port);
}

void HostController::close() {
  stop_server();
  administration_.reset();
  project_.reset();
  view_ = {};
  state_.open = state_.serving = false;
  save();
}

void HostController::start_server(const HostingConfig& hosting) {
  const HostOptions options = host_options(hosting);
  // The folder is read again, because its settings may have been edited.
  server_ = std::make_unique<HostedProject>(ProjectFolder(hosting.folder), options,
                                            log_to_file(home_ / "hosting.log", max_hosting_log_bytes));
  if (hosting.opens_port()) router_port_ = std::make_unique<RouterPort>(*server_, options);
}

void HostController::stop_server() {
  router_port_.reset();
  server_.reset();
}

void HostController::serve(HostingConfig hosting) {
  if (!project_) return;
  hosting.folder = project_->path();
  // This call refuses an invalid address before the running server is stopped.
  host_options(hosting);
  const bool was_serving = server_ != nullptr;
  stop_server();
  try {
    start_server(hosting);
  } catch (const Error&) {
    if (was_serving) start_server(state_.projects.front());
    throw;
  }
  hosting.port = server_->service().port();
  state_.projects.front() = hosting;
  state_.serving = true;
  save();
}

void HostController::stop() {
  stop_server();
  state_.serving = false;
  save();
}

void HostController::require_healthy() {
  try {
    if (server_) server_->service().require_healthy();
  } catch (const Error&) {
    stop_server();
    throw;
  }
}

void HostController::change_about(const About& about) {
  if (!project_) return;
  change_settings(project_->path(), {{"owner", about.owner},
                                     {"description", about.description},
                                     {"licence", about.licence},
                                     {"news", about.news},
                                     {"community_url", about.community_url}});
  project_ = std::make_unique<ProjectFolder>(project_->path());
}

void HostController::change_icon(const std::string& bytes) {
  if (project_) lullwork::change_icon(project_->path(), bytes);
}

Administration& HostController::administration() {
  if (!administration_) fail("No project is open.");
  return *administration_;
}

HostView HostController::read_view() {
  view_.ready = true;
  view_.unfinished = state_.unfinished;
  view_.recent_projects.clear();
  for (const HostingConfig& each : state_.projects) view_.recent_projects.push_back(each.folder);
  if (!project_) return view_;

  view_.open = true;
  view_.hosting = state_.projects.front();
  view_.has_adapter = project_->settings().model.has_adapter();
  view_.keeps_rounds = project_->settings().method->traits().round_storage != RoundStorage::latest_only;
  view_.serving = server_ != nullptr;
  view_.page_url =
      server_ ? formatted("{}://127.0.0.1:{}/", host_options(view_.hosting).server.plain_http ? "http" : "https",
                          server_->service().port())
              : "";
  if (!router_port_) view_.port_mapping.reset();
  try {
    if (router_port_) view_.port_mapping = router_port_->update();
    read_progress();
    view_.read_error.clear();
  } catch (const std::exception& error) {
    view_.read_error = error.what();
  }
  view_.invite = server_ ? server_->invite() : Invite();
  view_.reach = server_ ? reach_of(server_->invite().origin) : Reach::this_pc;
  return view_;
}

void HostController::read_progress() {
  view_.status = server_ ? server_->service().status() : project_->status();
  view_.controls = administration_->controls();

  const Ledger ledger(project_->ledger_file());
  if (const std::pair version{ledger.project().epoch(), ledger.metrics().last_id()};
      std::exchange(metrics_version_, version) != version || view_.metrics.empty())
    view_.metrics = ledger.metrics().series(max_curve_points);
  view_.invites = administration_->invites();
  view_.volunteers = administration_->volunteers();
  view_.volunteer_count = std::ssize(view_.volunteers);
  if (volunteer_filter_) std::erase_if(view_.volunteers, std::not_fn(volunteer_filter_));
  view_.volunteers.resize(std::min(view_.volunteers.size(), max_listed_volunteers));
  if (!server_) show_nobody_at_work(view_);
  try {
    view_.icon = project_->icon();
  } catch (const Error&) {
    // Only a file that was put there by hand can be bad, and the server's log names its fault.
    view_.icon.clear();
  }
}

}  // namespace lullwork
