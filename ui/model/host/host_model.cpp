#include "ui/model/host/host_model.h"

#include <utility>

#include "core/base/error.h"
#include "core/owner/host/host_controller.h"
#include "ui/model/host/host_wording.h"
#include "ui/model/wording.h"

namespace lullwork {
namespace {

constexpr int watched_interval_ms = 1000;
// While the Host page is hidden, polling serves only to notice that the server has failed.
constexpr int unwatched_interval_ms = 15'000;

struct Outcome {
  HostView view;
  QString problem;
};

// The view is read even after a failure, because work that fails may still have changed something.
Outcome outcome_of(HostController& controller, const std::function<void(HostController&)>& work) {
  QString problem;
  try {
    work(controller);
  } catch (const std::exception& error) {
    problem = QString::fromUtf8(error.what());
  }
  return {controller.read_view(), problem};
}

bool matches_search(const VolunteerRecord& volunteer, const QString& search) {
  return search.isEmpty() || QString::fromStdString(volunteer.key.hex()).startsWith(search, Qt::CaseInsensitive) ||
         QString::fromStdString(volunteer.name + '\n' + volunteer.team).contains(search, Qt::CaseInsensitive);
}

}  // namespace

HostModel::HostModel(const Path& home) : controller_(std::make_unique<HostController>(home)) {
  poll_timer_.setSingleShot(true);
  connect(&poll_timer_, &QTimer::timeout, this, &HostModel::poll);
  connect(&wizard_, &ProjectWizard::changed, this, &HostModel::changed);
  connect(&wizard_, &ProjectWizard::creation_started, this, [this](const ProjectForm& form) {
    command(Operation::opening, [form](HostController& controller) { controller.save_unfinished_form(form); });
  });
  connect(&wizard_, &ProjectWizard::created, this, [this](const Path& folder, uint16_t port, const std::string& note) {
    tokenizer_note_ = display_text(note);
    command(Operation::opening, [folder, port](HostController& controller) { controller.open_created(folder, port); });
    serve({.port = port});
  });
}

HostModel::~HostModel() = default;

void HostModel::begin(Operation operation) {
  ++pending_[operation];
  problems_.erase(operation);
  emit changed();
}

void HostModel::end(Operation operation, const QString& problem) {
  --pending_[operation];
  if (!problem.isEmpty()) problems_[operation] = HostWording::error(problem);
  emit changed();
}

void HostModel::set_view(const HostView& view) {
  // An invite link to the old address, or to another project, would mislead.
  const bool moved = view.serving && view_.serving && view.invite.origin != view_.invite.origin;
  if (moved || view.hosting != view_.hosting) new_link_.clear();
  view_ = view;
}

void HostModel::command(Operation operation, const Work& work, const std::function<void()>& then) {
  begin(operation);
  const auto done = [this, operation, then](const Outcome& outcome) {
    set_view(outcome.view);
    end(operation, outcome.problem);
    then();
    schedule_poll();
  };
  controller_queue_.run(
      this, [controller = controller_.get(), work] { return outcome_of(*controller, work); }, done,
      [this, operation](const QString& cause) { end(operation, cause); });
}

void HostModel::report_if_failed(Operation operation) {
  if (!watched_ && !problem(operation).isEmpty())
    emit interrupted(tr("Your project is offline. %1").arg(problem(operation)));
}

void HostModel::restore() {
  if (std::exchange(restored_, true)) return;
  command(Operation::opening, &HostController::restore, [this] {
    report_if_failed(Operation::opening);
    if (view_.open)
      command(Operation::serving, &HostController::resume_serving, [this] { report_if_failed(Operation::serving); });
  });
}

void HostModel::restore_if_used() {
  std::error_code unreadable;
  if (!std::exchange(checked_if_used_, true) && std::filesystem::exists(controller_->state_file(), unreadable))
    restore();
}

void HostModel::set_watched(bool watched) {
  watched_ = watched;
  if (watched && view_.open) poll();
}

void HostModel::schedule_poll() {
  if (view_.serving || (view_.open && watched_))
    poll_timer_.start(watched_ ? watched_interval_ms : unwatched_interval_ms);
}

void HostModel::poll() {
  const auto done = [this](const Outcome& outcome) {
    set_view(outcome.view);
    if (!outcome.problem.isEmpty()) {
      problems_[Operation::serving] = HostWording::error(outcome.problem);
      report_if_failed(Operation::serving);
    }
    emit changed();
    schedule_poll();
  };
  controller_queue_.run(
      this, [controller = controller_.get()] { return outcome_of(*controller, &HostController::require_healthy); },
      done, [this](const QString& /*cause*/) { schedule_poll(); });
}

void HostModel::open(const Path& folder) {
  tokenizer_note_.clear();
  command(Operation::opening, [folder](HostController& controller) { controller.open(folder); });
}

void HostModel::close_project() {
  problems_.clear();
  tokenizer_note_.clear();
  exported_.clear();
  command(Operation::opening, &HostController::close);
}

void HostModel::dismiss_tokenizer_note() {
  tokenizer_note_.clear();
  emit changed();
}

void HostModel::serve(const HostingConfig& hosting) {
  command(Operation::serving, [hosting](HostController& controller) { controller.serve(hosting); });
}

void HostModel::stop_serving() { command(Operation::serving, &HostController::stop); }

void HostModel::set_paused(bool paused) {
  command(Operation::controlling, [paused](HostController& controller) {
    paused ? controller.administration().pause() : controller.administration().resume();
  });
}

void HostModel::roll_back(int64_t round) {
  command(Operation::controlling,
          [round](HostController& controller) { controller.administration().roll_back(round); });
}

void HostModel::extend(int64_t tokens) {
  command(Operation::extending, [tokens](HostController& controller) { controller.administration().extend(tokens); });
}

void HostModel::finish() {
  command(Operation::extending, [](HostController& controller) { controller.administration().finish(); });
}

void HostModel::change_about(const About& about) {
  command(Operation::describing, [about](HostController& controller) { controller.change_about(about); });
}

void HostModel::change_icon(const std::function<std::string()>& make_icon) {
  command(Operation::describing, [make_icon](HostController& controller) { controller.change_icon(make_icon()); });
}

void HostModel::set_invite_only(bool invite_only) {
  command(Operation::invites,
          [invite_only](HostController& controller) { controller.administration().set_invite_only(invite_only); });
}

void HostModel::create_invite(const InviteTerms& terms) {
  const auto link = std::make_shared<std::string>();
  command(
      Operation::invites,
      [terms, link](HostController& controller) {
        *link = controller.administration().create_invite(terms).invite.link();
      },
      [this, link] {
        if (!link->empty()) new_link_ = QString::fromStdString(*link);
        emit changed();
      });
}

void HostModel::revoke_invite(int64_t id) {
  if (!view_.invites.empty() && view_.invites.back().id == id) new_link_.clear();
  command(Operation::invites, [id](HostController& controller) { controller.administration().revoke_invite(id); });
}

void HostModel::set_banned(const PublicKey& key, bool banned) {
  command(Operation::volunteers, [key, banned](HostController& controller) {
    banned ? controller.administration().ban(key.hex()) : controller.administration().unban(key.hex());
  });
}

void HostModel::set_name_hidden(const PublicKey& key, bool hidden) {
  command(Operation::volunteers, [key, hidden](HostController& controller) {
    hidden ? controller.administration().hide_name(key.hex()) : controller.administration().show_name(key.hex());
  });
}

void HostModel::search_volunteers(const QString& text) {
  const auto filter = [text](const VolunteerRecord& volunteer) { return matches_search(volunteer, text); };
  command(Operation::volunteers, [filter](HostController& controller) { controller.set_volunteer_filter(filter); });
}

void HostModel::export_model(const Path& target, ExportFormat format, const RoundChoice& round, WeightType type) {
  exported_.clear();
  export_stop_ = std::stop_source();
  begin(Operation::exporting);
  const auto work = [=, folder = view_.hosting.folder, stop = export_stop_.get_token()]() -> std::optional<int64_t> {
    try {
      return export_project(folder, target, format, round, stop, {}, type);
    } catch (const Stopped&) {
      return std::nullopt;
    }
  };
  const auto done = [this, target, format, round](std::optional<int64_t> taken) {
    exported_round_ = std::holds_alternative<int64_t>(round) ? taken : std::nullopt;
    exported_path_ = target;
    if (taken && format == ExportFormat::jsonl) {
      exported_ = tr("The answers are saved in %1").arg(Wording::path(target));
    } else if (taken) {
      exported_ = tr("The model of round %1 is saved in %2").arg(Wording::number(*taken), Wording::path(target));
    }
    end(Operation::exporting, {});
  };
  exports_.run(this, work, done, [this](const QString& cause) { end(Operation::exporting, cause); });
}

void HostModel::cancel_export() {
  export_stop_.request_stop();
  emit changed();
}

}  // namespace lullwork
