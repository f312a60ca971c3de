// Takes a filled-in form through its check and its plan to a new project folder.
#pragma once

#include <QTimer>
#include <mutex>
#include <stop_token>

#include "ui/model/background.h"
#include "ui/model/host/host_memory.h"

namespace lullwork {

struct CreationWatch;
struct Draft;

struct Review {
  int64_t kept = 0;
  int64_t dropped = 0;
  int64_t tokens = 0;
  // The tokenizer is still to be learnt.
  bool counted_in_bytes = false;
  double passes = 0;
  std::string report;
  std::string sample;
  std::vector<std::pair<std::string, std::string>> plan;
  Path folder;
};

class ProjectMaker : public QObject {
  Q_OBJECT

 public:
  enum class Step : uint8_t { editing, checking, reviewing, making };
  // The part of the form that a problem is about.
  enum class Part : uint8_t { about, data, model, options, start };
  struct Progress {
    std::string stage;
    double done = 0;
  };

  ProjectMaker();
  ~ProjectMaker() override { stop_.request_stop(); }

  Step step() const { return step_; }
  const ProjectForm& form() const { return form_; }
  const Review& review() const { return review_; }
  Progress progress() const;
  QString problem(Part part) const { return part == faulty_ ? problem_ : QString(); }
  // The making was cancelled, and make() goes on from there.
  bool interrupted() const { return interrupted_; }

  void check(const ProjectForm& form);
  void make();
  // One step back, which ends whatever work is going on.
  void go_back();

 signals:
  void changed();
  void refused();
  void began(const ProjectForm& form);
  void made(const Path& folder, uint16_t port);

 private:
  struct Checked;

  static Checked checked(const ProjectForm& form, const CreationWatch& watch);
  CreationWatch begin(Step step);
  void go_to(Step step);
  void refuse(Part part, const QString& problem);

  Step step_ = Step::editing;
  ProjectForm form_;
  Review review_;
  std::shared_ptr<const Draft> draft_;
  Part faulty_ = Part::start;
  QString problem_;
  bool interrupted_ = false;
  std::stop_source stop_;
  QTimer ticks_;
  mutable std::mutex mutex_;
  Progress progress_;
  Background work_;
};

}  // namespace lullwork
