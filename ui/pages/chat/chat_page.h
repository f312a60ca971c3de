// On the Chat page, the user talks to the model of a joined, finished or hosted project. Nothing of a chat leaves the
// PC.
#pragma once

#include "ui/model/chat_model.h"
#include "ui/pages/page.h"
#include "ui/widgets/fields.h"

namespace lullwork {

class HostModel;
class Transcript;

class ChatPage : public Page {
  Q_OBJECT

 public:
  ChatPage(VolunteerModel& model, HostModel& host);
  void open_chat(const QString& source) override;

 private:
  void refresh() override;
  void showEvent(QShowEvent* event) override;
  void hideEvent(QHideEvent* event) override;
  Card* options_card();
  std::vector<ChatSource> sources() const;

  void show_chat();
  void show_introduction();
  void send();
  void ask_to_delete();

  HostModel& host_;
  ChatModel chat_;
  Transcript* transcript_;
  QComboBox* source_ = make_choice("chat_source", tr("The model to talk to"));
  QPushButton* clear_ = make_button("new_chat", tr("New chat"), Emphasis::quiet);
  QPushButton* options_ = make_button("chat_options", tr("Options"), Emphasis::quiet);
  QLineEdit* system_prompt_ = make_field("system_prompt", tr("System prompt"), tr("You are a cheerful pirate."));
  QDoubleSpinBox* temperature_ = make_number("temperature", tr("Temperature"), 2, {});
  QDoubleSpinBox* top_p_ = make_number("top_p", tr("Top-p"), 1, {});
  QDoubleSpinBox* max_tokens_ = make_number("max_tokens", tr("Longest answer"), 4000, {});
  QPushButton* delete_ = make_button("delete_model", {}, Emphasis::quiet);
  EmptyState* introduction_ = new EmptyState("chat_introduction", "chat");
  Notice* outdated_ = new Notice("chat_outdated", tr("Get the latest"));
  Notice* problem_ = new Notice("chat_problem");
  QLineEdit* input_ = make_field("chat_input", tr("Your message"));
  QPushButton* send_ = make_button("chat_send", tr("Send"), Emphasis::primary);
  QCheckBox* compare_ = make_switch("chat_compare", {});
  Label* status_ = named(Label::paragraph({}, Tone::muted, TextStyle::caption), "chat_status");
  QWidget* composer_ = nullptr;
};

}  // namespace lullwork
