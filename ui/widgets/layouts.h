// These layouts make rows, vertical stacks, and columns that wrap as the window narrows.
#pragma once

#include <QBoxLayout>
#include <QWidget>
#include <map>
#include <set>

namespace lullwork {

constexpr int gap = 14;

// A LayoutItem is a widget, a layout or a spacer. Spare space is divided in proportion to `stretch`.
struct LayoutItem {
  LayoutItem(QWidget* a_widget, int a_stretch = 0) : widget(a_widget), stretch(a_stretch) {}
  LayoutItem(QLayout* a_layout, int a_stretch = 0) : layout(a_layout), stretch(a_stretch) {}
  static LayoutItem spacer() { return {static_cast<QWidget*>(nullptr), 1}; }

  QWidget* widget = nullptr;
  QLayout* layout = nullptr;
  int stretch = 0;
};

void add_items(QBoxLayout& layout, std::initializer_list<LayoutItem> items);
QBoxLayout* row(std::initializer_list<LayoutItem> items, int spacing = 10);
QBoxLayout* stack(std::initializer_list<LayoutItem> items, int spacing = 10);
// Wraps a layout in a widget, so that it can be hidden or put into Columns.
QWidget* as_widget(QLayout* layout);
// Scrolls the page until the widget shows with this margin, once the layout has made space for the widget.
void scroll_into_view(QWidget* widget, int margin = 4 * gap);

// This layout has as many equal columns as fit. Hidden widgets take no space.
class Columns : public QLayout {
 public:
  Columns(int min_width, std::initializer_list<QWidget*> widgets = {}, int spacing = gap);
  ~Columns() override;

  void addItem(QLayoutItem* item) override { items_.append(item); }
  int count() const override { return static_cast<int>(items_.size()); }
  QLayoutItem* itemAt(int index) const override { return items_.value(index); }
  QLayoutItem* takeAt(int index) override { return index < count() ? items_.takeAt(index) : nullptr; }
  Qt::Orientations expandingDirections() const override { return Qt::Horizontal; }
  bool hasHeightForWidth() const override { return true; }
  int heightForWidth(int width) const override { return arrange({0, 0, width, 0}, false); }
  QSize sizeHint() const override { return {min_width_, heightForWidth(QWIDGETSIZE_MAX)}; }
  QSize minimumSize() const override { return {min_width_, 0}; }
  void setGeometry(const QRect& area) override;

 private:
  int arrange(const QRect& area, bool move) const;

  int min_width_;
  QList<QLayoutItem*> items_;
};

// KeyedWidgets keeps one widget in a layout for each key, so that a refresh rebuilds nothing and steals no focus.
template <class Widget>
class KeyedWidgets {
 public:
  explicit KeyedWidgets(QLayout* layout) : layout_(layout) {}

  template <class... Args>
  Widget& get_or_create(const std::string& key, Args&&... args) {
    used_.insert(key);
    Widget*& widget = widgets_[key];
    if (widget == nullptr) layout_->addWidget(widget = new Widget(std::forward<Args>(args)...));
    return *widget;
  }

  // Removes the widgets that get_or_create() has not returned since the last call of this function.
  void remove_unused() {
    std::erase_if(widgets_, [this](const auto& entry) {
      if (used_.contains(entry.first)) return false;
      // The deletion is deferred, because this call may come from a click on the widget itself.
      entry.second->hide();
      entry.second->deleteLater();
      return true;
    });
    used_.clear();
  }

  QLayout* layout() const { return layout_; }

 private:
  QLayout* layout_;
  std::map<std::string, Widget*> widgets_;
  std::set<std::string> used_;
};

}  // namespace lullwork
