#include "ui/model/host/host_desk.h"

#include <QUrl>
#include <algorithm>

#include "core/base/error.h"

namespace lullwork {
namespace {

constexpr size_t remembered_projects = 20;
constexpr size_t listed_volunteers = 20;
constexpr uintmax_t log_bytes = 1'000'000;

// The command line may have served it, and given out invites.
uint16_t port_served_last(const Path& folder) {
  try {
    const QUrl origin(QString::fromStdString(last_served_origin(folder).value_or("")));
    return static_cast<uint16_t>(origin.port(usual_port));
  } catch (const Error&) {
    return usual_port;
  }
}

bool matches(const Person& person, const QString& search) {
  return search.isEmpty() || QString::fromStdString(person.key).startsWith(search, Qt::CaseInsensitive) ||
         QString::fromStdString(person.name + '\n' + person.team).contains(search, Qt::CaseInsensitive);
}

// The ledger keeps their units for when the server is back.
void show_nobody_at_work(HostView& view) {
  for (ExpertStatus& expert : view.status.experts) expert.at_work = false;
  for (Person& person : view.volunteers) person.at_work = false;
}

}  // namespace

void HostDesk::recall() {
  if (!std::filesystem::exists(file())) return;
  try {
    memory_ = read_host_memory(file());
  } catch (const NewerFormat& error) {
    leave_file_alone_ = true;
    fail("Cannot use {}. {} Until then, what you host is forgotten at the next start.", file().string(), error.what());
  } catch (const Error& error) {
    const Path kept = file().concat(".damaged");
    std::filesystem::rename(file(), kept);
    fail("Cannot use {}. {} It is kept as {}. Open your project's folder again.", file().string(), error.what(),
         kept.filename().string());
  }
  if (memory_.open) load_project(memory_.projects.front().folder);
}

void HostDesk::serve_as_before() {
  if (project_ && memory_.serving) start_server(memory_.projects.front());
}

void HostDesk::save() const {
  if (!leave_file_alone_) write_host_memory(file(), memory_);
}

void HostDesk::remember(const ProjectForm& unfinished) {
  memory_.unfinished = unfinished;
  save();
}

void HostDesk::load_project(const Path& folder) {
  auto project = std::make_unique<ProjectFolder>(folder);
  administration_ = std::make_unique<Administration>(folder);
  server_.reset();
  project_ = std::move(project);
  view_ = {};
  search_.clear();
}

void HostDesk::open(const Path& folder, std::optional<uint16_t> port) {
  const Path full = std::filesystem::weakly_canonical(folder);
  load_project(full);
  std::vector<Hosting>& projects = memory_.projects;
  const auto known = std::ranges::find(projects, full, &Hosting::folder);
  const Hosting hosting =
      known != projects.end() && !port ? *known : Hosting{full, port.value_or(port_served_last(full))};
  if (known != projects.end()) projects.erase(known);
  projects.insert(projects.begin(), hosting);
  if (projects.size() > remembered_projects) projects.pop_back();
  memory_.open = true;
  memory_.serving = false;
  save();
}

void HostDesk::adopt_new(const Path& folder, uint16_t port) {
  memory_.unfinished.reset();
  open(folder, port);
}

void HostDesk::close() {
  server_.reset();
  administration_.reset();
  project_.reset();
  view_ = {};
  memory_.open = memory_.serving = false;
  save();
}

void HostDesk::start_server(const Hosting& hosting) {
  // Anew, since its settings may have been edited.
  server_ = std::make_unique<HostedProject>(ProjectFolder(hosting.folder), host_options(hosting),
                                            log_to_file(home_ / "hosting.log", log_bytes));
}

void HostDesk::serve(Hosting hosting) {
  if (!project_) return;
  hosting.folder = project_->path();
  // A wrong address is refused before anybody is cut off.
  host_options(hosting);
  const bool was_serving = server_ != nullptr;
  server_.reset();
  try {
    start_server(hosting);
  } catch (const Error&) {
    if (was_serving) start_server(memory_.projects.front());
    throw;
  }
  hosting.port = server_->service().port();
  memory_.projects.front() = hosting;
  memory_.serving = true;
  save();
}

void HostDesk::stop() {
  server_.reset();
  memory_.serving = false;
  save();
}

void HostDesk::require_healthy() {
  try {
    if (server_) server_->service().require_healthy();
  } catch (const Error&) {
    server_.reset();
    throw;
  }
}

Administration& HostDesk::administration() {
  if (!administration_) fail("No project is open.");
  return *administration_;
}

HostView HostDesk::look() {
  view_.ready = true;
  view_.unfinished = memory_.unfinished;
  view_.earlier.clear();
  for (const Hosting& each : memory_.projects) view_.earlier.push_back(each.folder);
  if (!project_) return view_;

  view_.open = true;
  view_.hosting = memory_.projects.front();
  view_.has_adapter = project_->settings().model.has_adapter();
  view_.serving = server_ != nullptr;
  view_.invite = server_ ? server_->invite() : Invite();
  view_.reach = server_ ? reach_of(server_->invite().origin) : Reach::this_pc;
  view_.page = server_
                   ? formatted("{}://127.0.0.1:{}/", host_options(view_.hosting).server.plain_http ? "http" : "https",
                               server_->service().port())
                   : "";
  try {
    view_.status = server_ ? server_->service().status() : project_->status();
    view_.controls = administration_->controls();
    view_.invites = administration_->invites();
    view_.volunteers = administration_->volunteers();
    view_.volunteer_count = std::ssize(view_.volunteers);
    std::erase_if(view_.volunteers, [this](const Person& person) { return !matches(person, search_); });
    view_.volunteers.resize(std::min(view_.volunteers.size(), listed_volunteers));
    if (!server_) show_nobody_at_work(view_);
    view_.trouble.clear();
  } catch (const std::exception& error) {
    view_.trouble = error.what();
  }
  return view_;
}

}  // namespace lullwork
