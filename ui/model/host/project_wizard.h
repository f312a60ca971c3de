// This view model takes a filled-in form through its check and its review to a new project folder.
#pragma once

#include <QTimer>
#include <mutex>
#include <stop_token>

#include "core/owner/host/project_form.h"
#include "ui/model/task_queue.h"

namespace lullwork {

class ProjectWizard : public QObject {
  Q_OBJECT

 public:
  enum class Step : uint8_t { editing, checking, reviewing, creating };
  struct Progress {
    std::string stage;
    double done = 0;
  };

  ProjectWizard();
  ~ProjectWizard() override { stop_.request_stop(); }

  Step step() const { return step_; }
  const ProjectForm& form() const { return form_; }
  const ProjectReview& review() const { return review_; }
  Progress progress() const;
  QString problem(FormSection section) const { return section == problem_section_ ? problem_ : QString(); }
  // Returns true if the creation was cancelled. The next create() then continues where that one stopped.
  bool interrupted() const { return interrupted_; }

  void check(const ProjectForm& form);
  void create();
  // Goes one step back, and cancels any work in progress.
  void go_back();

 signals:
  void changed();
  void refused();
  void creation_started(const ProjectForm& form);
  // The note tells how the tokenizer was changed to suit the model. It is empty if nothing was changed.
  void created(const Path& folder, uint16_t port, const std::string& tokenizer_note);

 private:
  CreationMonitor begin(Step step);
  OnFailure refuse_unless_stopped(const std::stop_token& stop);
  void show_check(const FormCheck& result);
  void go_to(Step step);
  void refuse(FormSection section, const QString& problem);

  Step step_ = Step::editing;
  ProjectForm form_;
  ProjectReview review_;
  std::shared_ptr<const Draft> draft_;
  FormSection problem_section_ = FormSection::start;
  QString problem_;
  bool interrupted_ = false;
  std::stop_source stop_;
  QTimer progress_timer_;
  // The queue's thread writes the progress, under this mutex.
  mutable std::mutex mutex_;
  Progress progress_;
  TaskQueue queue_;
};

}  // namespace lullwork
