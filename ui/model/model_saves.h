// ModelSaves saves projects' models as files for LM Studio or Ollama. A save goes on when its card has gone.
#pragma once

#include <atomic>
#include <map>

#include "ui/model/volunteer_model.h"

namespace lullwork {

struct ModelSave {
  Path file;
  bool is_running = true;
  // This is the percentage of the download that is done, or -1 while the file is written.
  std::shared_ptr<std::atomic<int64_t>> percent = std::make_shared<std::atomic<int64_t>>();
  std::stop_source stop;
  // This is set once the file is written.
  std::optional<int64_t> saved_round;
  // If a round was saved, this says why it is not the latest.
  Problem problem;
};

class ModelSaves : public QObject {
  Q_OBJECT

 public:
  explicit ModelSaves(VolunteerModel& model);
  ~ModelSaves() override { cancel_all(); }

  // Returns the project's latest save, or null.
  const ModelSave* of(const PublicKey& project) const;
  // A file of that name is replaced, but only once the new one is whole.
  void start(const PublicKey& project, const Path& file);
  void cancel(const PublicKey& project);

 signals:
  void changed();

 private:
  void write(const PublicKey& project, const Problem& why_not_updated);
  void end(const PublicKey& project, std::optional<int64_t> saved_round, const Problem& problem);
  void cancel_all();

  VolunteerModel& model_;
  std::map<PublicKey, ModelSave> saves_;
  TaskQueue writes_;
};

}  // namespace lullwork
