// A Transcript shows a chat's messages and answers as plain text, and follows the newest as it grows.
#pragma once

#include <QScrollArea>

#include "ui/model/chat_model.h"
#include "ui/widgets/cards.h"

namespace lullwork {

class ExchangeRow;

class Transcript : public QScrollArea {
  Q_OBJECT

 public:
  Transcript();
  void show_chat(const ChatModel& chat);
  // The chat scrolls, so it asks for only a few lines, however long it is.
  QSize sizeHint() const override { return {0, 7 * fontMetrics().lineSpacing()}; }

 private:
  KeyedWidgets<ExchangeRow> rows_{stack({}, gap)};
  // This is false while the user has scrolled up to read.
  bool follows_end_ = true;
};

}  // namespace lullwork
