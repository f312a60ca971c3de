// A Label always shows plain text, and cannot stretch a layout however long its text is.
#pragma once

#include <QLabel>

#include "ui/look/theme.h"

namespace lullwork {

enum class Tone : uint8_t { normal, muted, accent, good, bad };

class Label : public QLabel {
  Q_OBJECT

 public:
  // Makes a label of one line, which ends in an ellipsis if it does not fit.
  explicit Label(const QString& text = {}, TextStyle type = TextStyle::body, Tone tone = Tone::normal);
  static Label* paragraph(const QString& text = {}, Tone tone = Tone::normal, TextStyle type = TextStyle::body);

  void set(const QString& text);
  // A paragraph is usually cut after 2,000 characters, and this one is not.
  void set_whole(const QString& text);
  void set_or_hide(const QString& text);
  void set_tone(Tone tone);
  QSize minimumSizeHint() const override;

 protected:
  void paintEvent(QPaintEvent* event) override;
  bool event(QEvent* event) override;
};

}  // namespace lullwork
