// Makes the controls that pages share, each with a name for tests and one for screen readers.
#pragma once

#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QProgressBar>
#include <QPushButton>

#include "ui/look/style.h"

namespace lullwork {

template <class Widget>
Widget* named(Widget* widget, const QString& name, const QString& spoken = {}) {
  widget->setObjectName(name);
  if (!spoken.isEmpty()) widget->setAccessibleName(spoken);
  return widget;
}

QPushButton* make_button(const QString& name, const QString& text, Emphasis emphasis = Emphasis::normal);
void set_emphasis(QPushButton& button, Emphasis emphasis);
QCheckBox* make_switch(const QString& name, const QString& spoken);
QLineEdit* make_field(const QString& name, const QString& spoken, const QString& placeholder = {});
QComboBox* make_choice(const QString& name, const QString& spoken);
QProgressBar* make_bar(const QString& name, const QString& spoken);
void set_share(QProgressBar& bar, double share);

struct Choice {
  QString key;
  QString text;

  bool operator==(const Choice&) const = default;
};

// Keeps the chosen key, and leaves an open list alone if nothing differs.
void set_choices(QComboBox& box, std::vector<Choice> choices);
std::string chosen_key(const QComboBox& box);

// Scrolling a page past the control then leaves its value alone.
void ignore_wheel_without_focus(QWidget& control);

}  // namespace lullwork
