#include "ui/pages/chat/transcript.h"

#include <QPainter>
#include <QScrollBar>

namespace lullwork {

class Bubble : public QWidget {
 public:
  Bubble(const QString& name, bool is_users) : is_users_(is_users) {
    text_->setObjectName(name);
    text_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    setLayout(stack({speaker_, {text_, 1}}, 2));
    layout()->setContentsMargins(16, 10, 16, 12);
  }

  void set(const QString& speaker, const QString& text) {
    speaker_->set(speaker);
    if (std::exchange(shown_, text) != text) text_->set_whole(text);
  }

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    const Colours& theme = colours();
    QPainter painter(this);
    paint_rounded(painter, rect(), card_radius, is_users_ ? mixed(theme.card, theme.accent, 0.16F) : theme.card,
                  theme.border);
  }

 private:
  bool is_users_;
  QString shown_;
  Label* speaker_ = new Label({}, TextStyle::caption, Tone::muted);
  Label* text_ = Label::paragraph();
};

class ExchangeRow : public QWidget {
 public:
  ExchangeRow() {
    setLayout(stack({row({LayoutItem::spacer(), {message_, 3}}), row({{answer_, 1}, {first_answer_, 1}})}, 8));
  }

  void show_exchange(const ChatExchange& exchange, const ChatModel& chat, bool is_unfinished) {
    const auto written = [&](const std::string& answer) {
      if (answer.empty()) return is_unfinished ? QString(QChar(0x2026)) : Transcript::tr("The model wrote nothing.");
      return readable_sample(chat.continues_texts() ? exchange.message + answer : answer);
    };
    message_->set(Transcript::tr("You"), display_text(exchange.message));
    answer_->set(exchange.first_answer ? Transcript::tr("After the training") : chat.source().name,
                 written(exchange.answer));
    first_answer_->setVisible(exchange.first_answer.has_value());
    if (exchange.first_answer)
      first_answer_->set(Transcript::tr("Before the training"), written(*exchange.first_answer));
  }

 private:
  Bubble* message_ = new Bubble("chat_message", true);
  Bubble* answer_ = new Bubble("chat_answer", false);
  Bubble* first_answer_ = new Bubble("chat_first_answer", false);
};

Transcript::Transcript() {
  setObjectName("transcript");
  setAccessibleName(tr("The chat so far"));
  setFrameShape(QFrame::NoFrame);
  setWidgetResizable(true);

  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setSizePolicy(QSizePolicy::Preferred, QSizePolicy::MinimumExpanding);
  setWidget(as_widget(stack({rows_.layout(), LayoutItem::spacer()})));
  QScrollBar* const bar = verticalScrollBar();
  connect(bar, &QScrollBar::valueChanged, this, [this, bar](int value) { follows_end_ = value == bar->maximum(); });
  connect(bar, &QScrollBar::rangeChanged, this, [this, bar] {
    if (follows_end_) bar->setValue(bar->maximum());
  });
}

void Transcript::show_chat(const ChatModel& chat) {
  const std::vector<ChatExchange>& exchanges = chat.exchanges();
  for (size_t i = 0; i < exchanges.size(); ++i) {
    const bool is_unfinished = i + 1 == exchanges.size() && chat.phase() != ChatModel::Phase::idle;
    rows_.get_or_create(std::to_string(i)).show_exchange(exchanges[i], chat, is_unfinished);
  }
  rows_.remove_unused();
}

}  // namespace lullwork
