#include "ui/pages/settings/schedule_grid.h"

#include <QKeyEvent>
#include <QPainter>
#include <QTime>

#include "ui/look/style.h"
#include "ui/look/theme.h"

namespace lullwork {
namespace {

constexpr int days = 7;
constexpr int hours = 24;
constexpr int day_names_width = 44;

QPoint within_week(QPoint cell) { return {std::clamp(cell.x(), 0, hours - 1), std::clamp(cell.y(), 0, days - 1)}; }

}  // namespace

ScheduleGrid::ScheduleGrid() {
  setObjectName("schedule");
  setAccessibleName(tr("Weekly schedule"));
  setFocusPolicy(Qt::StrongFocus);
  setCursor(Qt::PointingHandCursor);
  setFont(font_of(TextStyle::caption));
  setFixedHeight((days + 1) * (fontMetrics().height() + 6));
  move_cursor({});
}

void ScheduleGrid::show_schedule(const WeeklySchedule& schedule) {
  schedule_ = schedule;
  move_cursor(cursor_);
}

QRectF ScheduleGrid::area_of(QPoint cell) const {
  const QSizeF size(static_cast<double>(width() - day_names_width) / hours, height() / (days + 1.0));
  return {QPointF(day_names_width + cell.x() * size.width(), (cell.y() + 1) * size.height()), size};
}

QPoint ScheduleGrid::cell_at(QPointF place) const {
  const QRectF first = area_of({});
  return {qFloor((place.x() - first.left()) / first.width()), qFloor((place.y() - first.top()) / first.height())};
}

void ScheduleGrid::move_cursor(QPoint cell) {
  cursor_ = within_week(cell);
  const QString when =
      locale().dayName(cursor_.y() + 1) + ' ' + locale().toString(QTime(cursor_.x(), 0), QLocale::ShortFormat);
  setAccessibleDescription(allowed(cursor_) ? tr("%1: training allowed").arg(when)
                                            : tr("%1: training not allowed").arg(when));
  update();
}

void ScheduleGrid::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.setPen(colours().muted);
  for (int hour = 0; hour < hours; hour += 3)
    painter.drawText(area_of({hour, -1}).adjusted(1, 0, 40, 0), Qt::AlignVCenter, QTime(hour, 0).toString("H:mm"));
  const QColor on = mixed(colours().card, colours().accent, 0.8F);
  for (int day = 0; day < days; ++day) {
    const QRectF first = area_of({0, day});
    painter.drawText(QRectF(0, first.top(), day_names_width, first.height()), Qt::AlignVCenter,
                     locale().dayName(day + 1, QLocale::ShortFormat));
    for (int hour = 0; hour < hours; ++hour)
      paint_rounded(painter, area_of({hour, day}).adjusted(1.5, 1.5, -1.5, -1.5), 4,
                    allowed({hour, day}) ? on : colours().raised);
  }
  if (hasFocus()) paint_focus_ring(painter, area_of(cursor_), 5);
}

void ScheduleGrid::mousePressEvent(QMouseEvent* event) {
  const QPoint cell = cell_at(event->position());
  if (event->button() != Qt::LeftButton || cell != within_week(cell)) return;
  drag_.emplace(cell, schedule_);
  mouseMoveEvent(event);
}

void ScheduleGrid::mouseMoveEvent(QMouseEvent* event) {
  if (!drag_) return;
  const auto& [from, before] = *drag_;
  const QPoint to = within_week(cell_at(event->position()));
  schedule_ = before;
  const bool wanted = !allowed(from);
  const QRect block = QRect::span(from, to);
  for (int day = block.top(); day <= block.bottom(); ++day) {
    for (int hour = block.left(); hour <= block.right(); ++hour) schedule_.at(day).set(hour, wanted);
  }
  move_cursor(to);
}

void ScheduleGrid::mouseReleaseEvent(QMouseEvent* event) {
  mouseMoveEvent(event);
  if (std::exchange(drag_, std::nullopt)) emit edited();
}

void ScheduleGrid::keyPressEvent(QKeyEvent* event) {
  static const std::map<int, QPoint> steps = {{Qt::Key_Left, {-1, 0}},
                                              {Qt::Key_Right, {1, 0}},
                                              {Qt::Key_Up, {0, -1}},
                                              {Qt::Key_Down, {0, 1}},
                                              {Qt::Key_Space, {}}};
  const auto step = steps.find(event->key());
  if (step == steps.end()) return QWidget::keyPressEvent(event);
  const bool flip = event->key() == Qt::Key_Space;
  const bool edit = flip || event->modifiers().testFlag(Qt::ShiftModifier);
  const QPoint to = within_week(cursor_ + step->second);
  if (edit) schedule_.at(to.y()).set(to.x(), allowed(cursor_) != flip);
  move_cursor(to);
  if (edit) emit edited();
}

}  // namespace lullwork
