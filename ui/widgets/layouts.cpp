#include "ui/widgets/layouts.h"

#include <QGuiApplication>
#include <QScrollArea>
#include <QStyle>
#include <QTimer>

namespace lullwork {
namespace {

QBoxLayout* filled(QBoxLayout* layout, std::initializer_list<LayoutItem> items, int spacing) {
  layout->setContentsMargins({});
  layout->setSpacing(spacing);
  add_items(*layout, items);
  return layout;
}

}  // namespace

void add_items(QBoxLayout& layout, std::initializer_list<LayoutItem> items) {
  for (const LayoutItem& item : items) {
    if (item.widget != nullptr) {
      layout.addWidget(item.widget, item.stretch);
    } else if (item.layout != nullptr) {
      layout.addLayout(item.layout, item.stretch);
    } else {
      layout.addStretch(item.stretch);
    }
  }
}

QBoxLayout* row(std::initializer_list<LayoutItem> items, int spacing) {
  return filled(new QHBoxLayout(), items, spacing);
}

QBoxLayout* stack(std::initializer_list<LayoutItem> items, int spacing) {
  return filled(new QVBoxLayout(), items, spacing);
}

QWidget* as_widget(QLayout* layout) {
  auto* const box = new QWidget();
  box->setLayout(layout);
  return box;
}

void scroll_into_view(QWidget* widget, int margin) {
  QTimer::singleShot(0, widget, [widget, margin] {
    for (QWidget* above = widget->parentWidget(); above != nullptr; above = above->parentWidget()) {
      // A layout asks its parent for space only after it has been laid out itself.
      QCoreApplication::sendPostedEvents(above, QEvent::LayoutRequest);
      if (auto* const page = qobject_cast<QScrollArea*>(above)) page->ensureWidgetVisible(widget, 0, margin);
    }
  });
}

Columns::Columns(int min_width, std::initializer_list<QWidget*> widgets, int spacing) : min_width_(min_width) {
  setContentsMargins({});
  setSpacing(spacing);
  for (QWidget* const widget : widgets) addWidget(widget);
}

Columns::~Columns() { qDeleteAll(items_); }

void Columns::setGeometry(const QRect& area) {
  QLayout::setGeometry(area);
  arrange(area, true);
}

int Columns::arrange(const QRect& area, bool move) const {
  QList<QLayoutItem*> shown = items_;
  shown.removeIf([](const QLayoutItem* item) { return item->isEmpty(); });
  const int total = static_cast<int>(shown.size());
  if (total == 0) return 0;
  const int max_columns = std::clamp((area.width() + spacing()) / (min_width_ + spacing()), 1, total);
  const int rows = (total + max_columns - 1) / max_columns;
  // The rows are balanced, so six items make two rows of three rather than rows of five and one.
  const int columns = (total + rows - 1) / rows;
  const auto left_of = [&](int column) { return (area.width() + spacing()) * column / columns; };
  const int width = left_of(1) - spacing();
  const int spare = move ? std::max(0, area.height() - arrange(area, false)) / rows : 0;

  int top = 0;
  for (int first = 0; first < total; first += columns) {
    const QList<QLayoutItem*> line = shown.mid(first, columns);
    int height = 0;
    for (const QLayoutItem* const item : line)
      height = std::max(height, item->hasHeightForWidth() ? item->heightForWidth(width) : item->sizeHint().height());
    height += spare;
    for (int column = 0; move && column < line.size(); ++column) {
      const QRect cell(area.left() + left_of(column), area.top() + top,
                       left_of(column + 1) - left_of(column) - spacing(), height);
      line[column]->setGeometry(QStyle::visualRect(QGuiApplication::layoutDirection(), area, cell));
    }
    top += height + spacing();
  }
  return top - spacing();
}

}  // namespace lullwork
