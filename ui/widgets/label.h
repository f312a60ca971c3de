// Text that is always plain, and that cannot push a layout apart however long it is.
#pragma once

#include <QLabel>

#include "ui/look/theme.h"

namespace lullwork {

enum class Tone : uint8_t { normal, muted, accent, good, bad };

class Label : public QLabel {
  Q_OBJECT

 public:
  // One line, which ends in an ellipsis where it does not fit.
  explicit Label(const QString& text = {}, Type type = Type::body, Tone tone = Tone::normal);
  static Label* paragraph(const QString& text = {}, Tone tone = Tone::normal, Type type = Type::body);

  void set(const QString& text);
  void set_or_hide(const QString& text);
  void set_tone(Tone tone);
  QSize minimumSizeHint() const override;

 protected:
  void paintEvent(QPaintEvent* event) override;
  bool event(QEvent* event) override;
};

}  // namespace lullwork
