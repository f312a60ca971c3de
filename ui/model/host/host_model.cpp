#include "ui/model/host/host_model.h"

#include <utility>

#include "core/base/error.h"
#include "ui/model/host/host_desk.h"
#include "ui/model/host/host_wording.h"
#include "ui/model/wording.h"

namespace lullwork {
namespace {

constexpr int watched_rest_ms = 1000;
// Only to learn that the server has failed.
constexpr int unwatched_rest_ms = 15'000;

struct Outcome {
  HostView view;
  QString problem;
};

// Work that fails may have changed something too.
Outcome outcome_of(HostDesk& desk, const std::function<void(HostDesk&)>& work) {
  QString problem;
  try {
    work(desk);
  } catch (const std::exception& error) {
    problem = QString::fromUtf8(error.what());
  }
  return {desk.look(), problem};
}

}  // namespace

HostModel::HostModel(const Path& home) : desk_(std::make_unique<HostDesk>(home)) {
  next_look_.setSingleShot(true);
  connect(&next_look_, &QTimer::timeout, this, &HostModel::look);
  connect(&maker_, &ProjectMaker::changed, this, &HostModel::changed);
  connect(&maker_, &ProjectMaker::began, this, [this](const ProjectForm& form) {
    command(Topic::opening, [form](HostDesk& desk) { desk.remember(form); });
  });
  connect(&maker_, &ProjectMaker::made, this, [this](const Path& folder, uint16_t port) {
    command(Topic::opening, [folder, port](HostDesk& desk) { desk.adopt_new(folder, port); });
    serve({.port = port});
  });
}

HostModel::~HostModel() = default;

void HostModel::begin(Topic topic) {
  ++pending_[topic];
  problems_.erase(topic);
  emit changed();
}

void HostModel::end(Topic topic, const QString& problem) {
  --pending_[topic];
  if (!problem.isEmpty()) problems_[topic] = HostWording::cause(problem);
  emit changed();
}

void HostModel::command(Topic topic, const Work& work, const std::function<void()>& then) {
  begin(topic);
  const auto done = [this, topic, then](const Outcome& outcome) {
    // A link to the old address, or to another project, would mislead.
    if (outcome.view.hosting != view_.hosting) new_link_.clear();
    view_ = outcome.view;
    end(topic, outcome.problem);
    then();
    look_later();
  };
  desk_work_.run(
      this, [desk = desk_.get(), work] { return outcome_of(*desk, work); }, done,
      [this, topic](const QString& cause) { end(topic, cause); });
}

void HostModel::tell_if_failed(Topic topic) {
  if (!watched_ && !problem(topic).isEmpty())
    emit interrupted(tr("Your project is not being hosted. %1").arg(problem(topic)));
}

void HostModel::recall() {
  if (std::exchange(recalled_, true)) return;
  command(Topic::opening, &HostDesk::recall, [this] {
    tell_if_failed(Topic::opening);
    if (view_.open) command(Topic::serving, &HostDesk::serve_as_before, [this] { tell_if_failed(Topic::serving); });
  });
}

void HostModel::recall_if_used() {
  std::error_code unreadable;
  if (!std::exchange(asked_if_used_, true) && std::filesystem::exists(desk_->file(), unreadable)) recall();
}

void HostModel::set_watched(bool watched) {
  watched_ = watched;
  if (watched && view_.open) look();
}

void HostModel::look_later() {
  if (view_.serving || (view_.open && watched_)) next_look_.start(watched_ ? watched_rest_ms : unwatched_rest_ms);
}

void HostModel::look() {
  const auto done = [this](const Outcome& outcome) {
    view_ = outcome.view;
    if (!outcome.problem.isEmpty()) {
      problems_[Topic::serving] = HostWording::cause(outcome.problem);
      tell_if_failed(Topic::serving);
    }
    emit changed();
    look_later();
  };
  desk_work_.run(
      this, [desk = desk_.get()] { return outcome_of(*desk, &HostDesk::require_healthy); }, done,
      [this](const QString& /*cause*/) { look_later(); });
}

void HostModel::open(const Path& folder) {
  command(Topic::opening, [folder](HostDesk& desk) { desk.open(folder); });
}

void HostModel::close_project() {
  problems_.clear();
  exported_.clear();
  command(Topic::opening, &HostDesk::close);
}

void HostModel::serve(const Hosting& hosting) {
  command(Topic::serving, [hosting](HostDesk& desk) { desk.serve(hosting); });
}

void HostModel::stop_serving() { command(Topic::serving, &HostDesk::stop); }

void HostModel::set_paused(bool paused) {
  command(Topic::steering,
          [paused](HostDesk& desk) { paused ? desk.administration().pause() : desk.administration().resume(); });
}

void HostModel::roll_back(int64_t round) {
  command(Topic::steering, [round](HostDesk& desk) { desk.administration().roll_back(round); });
}

void HostModel::extend(int64_t tokens) {
  command(Topic::extending, [tokens](HostDesk& desk) { desk.administration().extend(tokens); });
}

void HostModel::set_invite_only(bool invite_only) {
  command(Topic::invites, [invite_only](HostDesk& desk) { desk.administration().set_invite_only(invite_only); });
}

void HostModel::create_invite(const InviteTerms& terms) {
  const auto link = std::make_shared<std::string>();
  command(
      Topic::invites,
      [terms, link](HostDesk& desk) { *link = desk.administration().create_invite(terms).invite.link(); },
      [this, link] {
        if (!link->empty()) new_link_ = QString::fromStdString(*link);
        emit changed();
      });
}

void HostModel::revoke_invite(int64_t id) {
  if (!view_.invites.empty() && view_.invites.back().id == id) new_link_.clear();
  command(Topic::invites, [id](HostDesk& desk) { desk.administration().revoke_invite(id); });
}

void HostModel::set_banned(const std::string& key, bool banned) {
  command(Topic::volunteers, [key, banned](HostDesk& desk) {
    banned ? desk.administration().ban(key) : desk.administration().unban(key);
  });
}

void HostModel::set_name_hidden(const std::string& key, bool hidden) {
  command(Topic::volunteers, [key, hidden](HostDesk& desk) {
    hidden ? desk.administration().hide_name(key) : desk.administration().show_name(key);
  });
}

void HostModel::search_volunteers(const QString& text) {
  command(Topic::volunteers, [text](HostDesk& desk) { desk.search(text); });
}

void HostModel::export_model(const Path& target, ExportFormat format, const RoundChoice& round) {
  exported_.clear();
  export_stop_ = std::stop_source();
  begin(Topic::exporting);
  const auto work = [=, folder = view_.hosting.folder, stop = export_stop_.get_token()]() -> std::optional<int64_t> {
    try {
      return export_project(folder, target, format, round, stop);
    } catch (const Stopped&) {
      return std::nullopt;
    }
  };
  const auto done = [this, target](std::optional<int64_t> taken) {
    if (taken) exported_ = tr("The model of round %1 is in %2").arg(Wording::number(*taken), Wording::path(target));
    end(Topic::exporting, {});
  };
  exports_.run(this, work, done, [this](const QString& cause) { end(Topic::exporting, cause); });
}

void HostModel::cancel_export() {
  export_stop_.request_stop();
  emit changed();
}

}  // namespace lullwork
