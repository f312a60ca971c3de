// Rows, stacks, and columns that wrap as the window narrows.
#pragma once

#include <QBoxLayout>
#include <QWidget>
#include <map>
#include <set>

namespace lullwork {

constexpr int gap = 14;

// A widget, a layout, or with neither, empty room. Spare room goes to those that grow.
struct Part {
  Part(QWidget* a_widget, int a_growth = 0) : widget(a_widget), growth(a_growth) {}
  Part(QLayout* a_layout, int a_growth = 0) : layout(a_layout), growth(a_growth) {}
  static Part room() { return {static_cast<QWidget*>(nullptr), 1}; }

  QWidget* widget = nullptr;
  QLayout* layout = nullptr;
  int growth = 0;
};

void add_parts(QBoxLayout& layout, std::initializer_list<Part> parts);
QBoxLayout* row(std::initializer_list<Part> parts, int spacing = 10);
QBoxLayout* stack(std::initializer_list<Part> parts, int spacing = 10);
// So that a layout can be hidden, or put into Columns.
QWidget* boxed(QLayout* layout);

// As many equal columns as fit. Hidden widgets take no place.
class Columns : public QLayout {
 public:
  Columns(int least_width, std::initializer_list<QWidget*> widgets = {}, int spacing = gap);
  ~Columns() override;

  void addItem(QLayoutItem* item) override { items_.append(item); }
  int count() const override { return static_cast<int>(items_.size()); }
  QLayoutItem* itemAt(int index) const override { return items_.value(index); }
  QLayoutItem* takeAt(int index) override { return index < count() ? items_.takeAt(index) : nullptr; }
  Qt::Orientations expandingDirections() const override { return Qt::Horizontal; }
  bool hasHeightForWidth() const override { return true; }
  int heightForWidth(int width) const override { return arrange({0, 0, width, 0}, false); }
  QSize sizeHint() const override { return {least_width_, heightForWidth(QWIDGETSIZE_MAX)}; }
  QSize minimumSize() const override { return {least_width_, 0}; }
  void setGeometry(const QRect& area) override;

 private:
  int arrange(const QRect& area, bool move) const;

  int least_width_;
  QList<QLayoutItem*> items_;
};

// Keeps one widget in a layout for each key, so that a refresh rebuilds nothing and takes nobody's focus.
template <class Widget>
class KeyedWidgets {
 public:
  explicit KeyedWidgets(QLayout* layout) : layout_(layout) {}

  template <class... Args>
  Widget& keep(const std::string& key, Args&&... args) {
    kept_.insert(key);
    Widget*& widget = widgets_[key];
    if (widget == nullptr) layout_->addWidget(widget = new Widget(std::forward<Args>(args)...));
    return *widget;
  }

  // Removes those not kept since the last call.
  void drop_the_rest() {
    std::erase_if(widgets_, [this](const auto& entry) {
      if (kept_.contains(entry.first)) return false;
      // A click on it may be what led here.
      entry.second->hide();
      entry.second->deleteLater();
      return true;
    });
    kept_.clear();
  }

  QLayout* layout() const { return layout_; }

 private:
  QLayout* layout_;
  std::map<std::string, Widget*> widgets_;
  std::set<std::string> kept_;
};

}  // namespace lullwork
