// These functions make the controls that pages share. Each has an object name for tests, and an accessible name for
// screen readers.
#pragma once

#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QProgressBar>
#include <QPushButton>

#include "ui/look/style.h"

namespace lullwork {

template <class Widget>
Widget* named(Widget* widget, const QString& name, const QString& accessible_name = {}) {
  widget->setObjectName(name);
  if (!accessible_name.isEmpty()) widget->setAccessibleName(accessible_name);
  return widget;
}

QPushButton* make_button(const QString& name, const QString& text, Emphasis emphasis = Emphasis::normal);
void set_emphasis(QPushButton& button, Emphasis emphasis);
QCheckBox* make_switch(const QString& name, const QString& accessible_name);
QLineEdit* make_field(const QString& name, const QString& accessible_name, const QString& placeholder = {});
QComboBox* make_choice(const QString& name, const QString& accessible_name);
QProgressBar* make_bar(const QString& name, const QString& accessible_name);
// The share is clamped to the range from 0 to 1.
void set_progress(QProgressBar& bar, double share);
void set_progress(QProgressBar& bar, int64_t done, int64_t total);

struct Choice {
  QString key;
  QString text;

  bool operator==(const Choice&) const = default;
};

// Replaces the choices and keeps the chosen key. If nothing differs, an open list is left alone.
void set_choices(QComboBox& box, std::vector<Choice> choices);
std::string chosen_key(const QComboBox& box);

// Makes a control ignore the wheel unless it has the focus, so that scrolling past it leaves its value alone.
void ignore_wheel_without_focus(QWidget& control);

}  // namespace lullwork
