// The volunteer's window: join a project, choose a device, start and pause, and watch the model learn.
#pragma once

#include <QTimer>
#include <QWidget>

#include "ui/history_model.h"
#include "ui/volunteer_model.h"

class QComboBox;
class QGroupBox;
class QLabel;
class QLineEdit;
class QProgressBar;
class QPushButton;

namespace lullwork {

class LossPlot;

class MainWindow : public QWidget {
  Q_OBJECT

 public:
  // Without a link, it shows the project that was worked on last.
  MainWindow(VolunteerModel& model, const std::string& link);

 private:
  QLayout* make_invite_row();
  QWidget* make_device_box();
  QWidget* make_project_box();
  QWidget* make_history_box();

  void show_state();
  void show_devices();
  void show_project();
  void show_history();
  QString sentence() const;

  VolunteerModel& model_;
  HistoryModel history_;
  // Gathers a burst of changes into one reading of the history.
  QTimer history_timer_;
  QLineEdit* link_ = nullptr;
  QPushButton* join_ = nullptr;
  QLabel* problem_ = nullptr;
  QComboBox* devices_ = nullptr;
  QLabel* device_note_ = nullptr;
  QPushButton* start_ = nullptr;
  QLabel* activity_ = nullptr;
  QLabel* speed_ = nullptr;
  QProgressBar* unit_progress_ = nullptr;
  QLabel* project_name_ = nullptr;
  QLabel* project_facts_ = nullptr;
  LossPlot* plot_ = nullptr;
  QGroupBox* history_box_ = nullptr;
};

}  // namespace lullwork
