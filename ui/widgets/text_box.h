// A TextBox shows read-only plain text of any length in a monospaced font. It scrolls if the text does not fit.
#pragma once

#include <QPlainTextEdit>

#include "ui/look/theme.h"

namespace lullwork {

class TextBox : public QPlainTextEdit {
 public:
  TextBox() {
    setReadOnly(true);
    setTabChangesFocus(true);
    setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
    setFrameShape(QFrame::NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setFont(font_of(TextStyle::code));
    document()->setDocumentMargin(1);
  }
  QSize sizeHint() const override { return {200, 130}; }
};

}  // namespace lullwork
