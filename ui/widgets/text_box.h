// Plain text of any length to read and copy, in letters of one width. It scrolls for what does not fit.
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
    setFont(font_of(Type::code));
    document()->setDocumentMargin(1);
  }
  QSize sizeHint() const override { return {200, 130}; }
};

}  // namespace lullwork
