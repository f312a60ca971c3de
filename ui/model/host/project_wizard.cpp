#include "ui/model/host/project_wizard.h"

#include "core/owner/create/create_project.h"
#include "ui/model/host/host_wording.h"

namespace lullwork {
namespace {

constexpr int progress_interval_ms = 100;

}  // namespace

ProjectWizard::ProjectWizard() { connect(&progress_timer_, &QTimer::timeout, this, &ProjectWizard::changed); }

ProjectWizard::Progress ProjectWizard::progress() const {
  const std::scoped_lock lock(mutex_);
  return progress_;
}

void ProjectWizard::go_to(Step step) {
  step_ = step;
  progress_timer_.stop();
  if (step == Step::checking || step == Step::creating) progress_timer_.start(progress_interval_ms);
  emit changed();
}

void ProjectWizard::refuse(FormSection section, const QString& problem) {
  problem_section_ = section;
  problem_ = HostWording::error(HostWording::data_message(problem));
  go_to(section == FormSection::start && draft_ ? Step::reviewing : Step::editing);
  emit refused();
}

OnFailure ProjectWizard::refuse_unless_stopped(const std::stop_token& stop) {
  return [this, stop](const QString& cause) {
    if (!stop.stop_requested()) refuse(FormSection::start, cause);
  };
}

CreationMonitor ProjectWizard::begin(Step step) {
  stop_ = std::stop_source();
  const auto report = [this, stop = stop_.get_token()](const std::string& stage, double done) {
    const std::scoped_lock lock(mutex_);
    if (!stop.stop_requested()) progress_ = {stage, done};
  };
  report(tr("Looking at the model and the data").toStdString(), 0);
  problem_.clear();
  interrupted_ = false;
  go_to(step);
  return {report, stop_.get_token()};
}

void ProjectWizard::check(const ProjectForm& form) {
  if (step_ != Step::editing) return;
  form_ = form;
  draft_.reset();
  if (form.name.empty()) return refuse(FormSection::about, tr("Give the project a name."));
  if (form.data.empty()) return refuse(FormSection::data, tr("Add a file or a folder to train on."));
  if (form.model.empty()) return refuse(FormSection::model, tr("Choose a model to start from."));
  if (!form.parent.is_absolute()) return refuse(FormSection::options, tr("Choose a folder to keep the project in."));
  const CreationMonitor monitor = begin(Step::checking);
  const auto work = [form, monitor, name = HostWording::file_name(form.name).toStdString()] {
    return check_form(form, name, monitor);
  };
  const auto done = [this, stop = monitor.stop](const FormCheck& result) {
    if (!stop.stop_requested()) show_check(result);
  };
  queue_.run(this, work, done, refuse_unless_stopped(monitor.stop));
}

void ProjectWizard::show_check(const FormCheck& result) {
  if (const auto* const error = std::get_if<FormError>(&result))
    return refuse(error->section, QString::fromStdString(error->message));
  const auto& checked = std::get<CheckedForm>(result);
  draft_ = checked.draft;
  review_ = checked.review;
  go_to(Step::reviewing);
}

void ProjectWizard::create() {
  if (step_ != Step::reviewing) return;
  emit creation_started(form_);
  const CreationMonitor monitor = begin(Step::creating);
  const auto work = [draft = draft_, monitor] { return create_project(*draft, monitor).tokenizer_note; };
  // This does not look at the stop token: if a cancel came too late, the project exists all the same.
  const auto done = [this, folder = review_.folder, port = form_.port](const std::string& tokenizer_note) {
    stop_.request_stop();
    draft_.reset();
    interrupted_ = false;
    emit created(folder, port, tokenizer_note);
    go_to(Step::editing);
  };
  queue_.run(this, work, done, refuse_unless_stopped(monitor.stop));
}

void ProjectWizard::go_back() {
  stop_.request_stop();
  problem_.clear();
  interrupted_ = step_ == Step::creating;
  go_to(interrupted_ ? Step::reviewing : Step::editing);
}

}  // namespace lullwork
