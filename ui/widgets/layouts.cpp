#include "ui/widgets/layouts.h"

#include <QGuiApplication>
#include <QStyle>

namespace lullwork {
namespace {

QBoxLayout* filled(QBoxLayout* layout, std::initializer_list<Part> parts, int spacing) {
  layout->setContentsMargins({});
  layout->setSpacing(spacing);
  add_parts(*layout, parts);
  return layout;
}

}  // namespace

void add_parts(QBoxLayout& layout, std::initializer_list<Part> parts) {
  for (const Part& part : parts) {
    if (part.widget != nullptr) {
      layout.addWidget(part.widget, part.growth);
    } else if (part.layout != nullptr) {
      layout.addLayout(part.layout, part.growth);
    } else {
      layout.addStretch(part.growth);
    }
  }
}

QBoxLayout* row(std::initializer_list<Part> parts, int spacing) { return filled(new QHBoxLayout(), parts, spacing); }

QBoxLayout* stack(std::initializer_list<Part> parts, int spacing) { return filled(new QVBoxLayout(), parts, spacing); }

QWidget* boxed(QLayout* layout) {
  auto* const box = new QWidget();
  box->setLayout(layout);
  return box;
}

Columns::Columns(int least_width, std::initializer_list<QWidget*> widgets, int spacing) : least_width_(least_width) {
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
  const int most = std::clamp((area.width() + spacing()) / (least_width_ + spacing()), 1, total);
  const int rows = (total + most - 1) / most;
  // Six make two rows of three, rather than five and one.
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
