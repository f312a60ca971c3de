#include "ui/widgets/label.h"

#include <QHelpEvent>
#include <QPainter>
#include <QStyle>
#include <QToolTip>

namespace lullwork {
namespace {

constexpr qsizetype longest_text = 2000;

// A label breaks lines only between words, so zero-width spaces are inserted into very long words.
QString breakable(const QString& text) {
  constexpr int longest_word = 28;
  QString result;
  int run = 0;
  for (const QChar letter : text) {
    run = letter.isSpace() ? 0 : run + 1;
    if (run > longest_word && !letter.isLowSurrogate() && !letter.isMark()) {
      result += QChar(0x200b);
      run = 1;
    }
    result += letter;
  }
  return result;
}

}  // namespace

Label::Label(const QString& text, TextStyle type, Tone tone) {
  setTextFormat(Qt::PlainText);
  setFont(font_of(type));
  set_tone(tone);
  set(text);
}

Label* Label::paragraph(const QString& text, Tone tone, TextStyle type) {
  auto* const label = new Label({}, type, tone);
  label->setWordWrap(true);
  label->setAlignment(Qt::AlignLeading | Qt::AlignTop);
  label->set(text);
  return label;
}

void Label::set(const QString& text) {
  setText(wordWrap() ? breakable(text.left(longest_text)) : elided(text, longest_text / 4));
}

void Label::set_whole(const QString& text) { setText(breakable(text)); }

void Label::set_or_hide(const QString& text) {
  set(text);
  setHidden(text.isEmpty());
}

void Label::set_tone(Tone tone) {
  constexpr std::array roles = {QPalette::WindowText, QPalette::PlaceholderText, QPalette::Link, QPalette::LinkVisited,
                                QPalette::BrightText};
  const QPalette::ColorRole role = roles.at(static_cast<size_t>(tone));
  if (role != foregroundRole()) setForegroundRole(role);
}

QSize Label::minimumSizeHint() const { return QLabel::minimumSizeHint().boundedTo({24, QWIDGETSIZE_MAX}); }

void Label::paintEvent(QPaintEvent* event) {
  if (wordWrap() || sizeHint().width() <= width()) return QLabel::paintEvent(event);
  QPainter painter(this);
  style()->drawItemText(&painter, rect(), static_cast<int>(alignment()), palette(), isEnabled(),
                        fontMetrics().elidedText(text(), Qt::ElideRight, width()), foregroundRole());
}

bool Label::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip || wordWrap() || sizeHint().width() <= width()) return QLabel::event(event);
  QToolTip::showText(static_cast<QHelpEvent*>(event)->globalPos(), as_tooltip(text()), this);
  return true;
}

}  // namespace lullwork
