// This grid shows the hours of the week in which work is allowed. The user edits it with the mouse or the keyboard.
#pragma once

#include <QWidget>

#include "core/volunteer/settings/preferences.h"

namespace lullwork {

class ScheduleGrid : public QWidget {
  Q_OBJECT

 public:
  ScheduleGrid();
  const WeeklySchedule& schedule() const { return schedule_; }
  void show_schedule(const WeeklySchedule& schedule);
  // A cell's x is its hour, and its y is its day.
  QRectF area_of(QPoint cell) const;

 signals:
  void edited();

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  QPoint cell_at(QPointF place) const;
  bool allowed(QPoint cell) const { return schedule_.at(cell.y()).test(cell.x()); }
  void move_cursor(QPoint cell);

  WeeklySchedule schedule_ = every_hour();
  QPoint cursor_;
  // During a drag, this holds the cell where it began and the schedule from before it.
  std::optional<std::pair<QPoint, WeeklySchedule>> drag_;
};

}  // namespace lullwork
