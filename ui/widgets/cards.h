// The surfaces from which pages are made: cards, figures, notices and empty states.
#pragma once

#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/layouts.h"

namespace lullwork {

constexpr double card_radius = 14;

class Card : public QWidget {
  Q_OBJECT

 public:
  explicit Card(std::initializer_list<Part> parts = {});
  QBoxLayout& body() const { return *body_; }

 protected:
  void add(std::initializer_list<Part> parts) const { add_parts(*body_, parts); }
  void paintEvent(QPaintEvent* event) override;

 private:
  QBoxLayout* body_;
};

// A value under its caption.
class Figure : public QWidget {
  Q_OBJECT

 public:
  Figure(const QString& name, const QString& caption, Type type = Type::heading);
  void set(const QString& value, const QString& note = {});

 private:
  Label* value_;
  Label* note_ = Label::paragraph({}, Tone::muted, Type::caption);
};

// The logo, or after show_mood() or show_icon(), an icon on a disc.
class Emblem : public QWidget {
  Q_OBJECT

 public:
  explicit Emblem(int side);
  void show_mood(Mood mood) { show_icon(icon_of(mood), mood); }
  void show_icon(const QString& icon, Mood colour);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  QString icon_;
  Mood colour_ = Mood::resting;
};

// A sentence that needs reading, with one thing to do about it. It is hidden while it has no text.
class Notice : public QWidget {
  Q_OBJECT

 public:
  // The text is the child named `name`, and the button `name`_action.
  explicit Notice(const QString& name, const QString& action = {});
  void say(const QString& text, Tone tone);

 signals:
  void acted();

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  Label* text_ = Label::paragraph();
  Tone tone_ = Tone::accent;
};

// Stands where there is nothing to show yet, and says what will come.
class EmptyState : public QWidget {
  Q_OBJECT

 public:
  EmptyState(const QString& name, const QString& icon);
  void say(const QString& title, const QString& text = {});

 private:
  Label* title_ = Label::paragraph({}, Tone::normal, Type::strong);
  Label* text_ = Label::paragraph({}, Tone::muted);
};

}  // namespace lullwork
