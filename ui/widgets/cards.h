// Pages are built from these widgets: cards, stat tiles, badges, notices and empty states.
#pragma once

#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/layouts.h"

namespace lullwork {

constexpr double card_radius = 14;

class Card : public QWidget {
  Q_OBJECT

 public:
  explicit Card(std::initializer_list<LayoutItem> items = {});
  QBoxLayout& body() const { return *body_; }

 protected:
  void add(std::initializer_list<LayoutItem> items) const { add_items(*body_, items); }
  void paintEvent(QPaintEvent* event) override;

 private:
  QBoxLayout* body_;
};

// A StatTile shows a value under its caption, with an optional note.
class StatTile : public QWidget {
  Q_OBJECT

 public:
  StatTile(const QString& name, const QString& caption, TextStyle type = TextStyle::heading);
  // A value that is too wide is cut short, unless it may continue on a second line.
  void wrap_value() { value_->setWordWrap(true); }
  void set(const QString& value, const QString& note = {});

 private:
  Label* value_;
  Label* note_ = Label::paragraph({}, Tone::muted, TextStyle::caption);
};

// A Badge shows the logo at first, and an icon on a disc after show_icon().
class Badge : public QWidget {
  Q_OBJECT

 public:
  explicit Badge(int side);

  void show_icon(const QString& icon, StatusLevel colour);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  QString icon_;
  StatusLevel colour_ = StatusLevel::idle;
};

// A Notice shows a message that the user should read, with an optional button. It is hidden while it has no text.
class Notice : public QWidget {
  Q_OBJECT

 public:
  // The label gets the object name `name`, and the button gets that name with "_action" appended.
  explicit Notice(const QString& name, const QString& action = {});
  void set_message(const QString& text, Tone tone);
  // The details stay hidden until the user presses a button. Their object names end in "_cause" and "_details".
  void set_problem(const Problem& problem, Tone tone = Tone::bad);

 signals:
  void action_clicked();

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  Label* text_ = Label::paragraph();
  QBoxLayout* texts_ = stack({text_}, 4);
  // These two are made when they are first needed.
  Label* details_ = nullptr;
  QPushButton* details_button_ = nullptr;
  Tone tone_ = Tone::accent;
};

// Makes a card's heading, with a sentence under it that says what the card is for.
QBoxLayout* heading(const QString& title, const QString& text);

// An EmptyState stands where there is nothing to show yet, and says what will appear there.
class EmptyState : public QWidget {
  Q_OBJECT

 public:
  EmptyState(const QString& name, const QString& icon);
  void set_message(const QString& title, const QString& text = {});

 private:
  Label* title_ = Label::paragraph({}, Tone::normal, TextStyle::strong);
  Label* text_ = Label::paragraph({}, Tone::muted);
};

}  // namespace lullwork
