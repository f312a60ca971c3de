#include "ui/pages/host/goal_card.h"

namespace lullwork {

GoalCard::GoalCard() {
  auto* const buttons = new Columns(240, {}, 6);
  // The choices are in the order of Goal.
  for (const Choice& choice : std::vector<Choice>{{"write", tr("Write like my text")},
                                                  {"answer", tr("Answer like my examples")},
                                                  {"reason", tr("Get better at checkable answers")}}) {
    QPushButton* const button = make_button("goal_" + choice.key, choice.text);
    button->setCheckable(true);
    button->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
    group_->addButton(button, buttons->count());
    buttons->addWidget(button);
  }
  add({new Label(tr("What should the model learn?"), TextStyle::heading), buttons, explanation_});
  set_goal(Goal::write);
  connect(group_, &QButtonGroup::idClicked, this, [this] {
    set_goal(goal());
    emit chosen();
  });
}

void GoalCard::set_goal(Goal goal) {
  group_->button(static_cast<int>(goal))->setChecked(true);
  const QStringList explanations = {
      tr("The model learns the style and the subjects of your texts, and continues whatever you begin."),
      tr("The model learns to reply to messages in the way that your examples do."),
      tr("The model tries each of your questions many times, and learns from the tries that reach your answer.")};
  explanation_->set(explanations.at(static_cast<int>(goal)));
}

QString GoalCard::data_advice() const {
  const QStringList advice = {
      tr("Add stories, articles or any other texts. Plain text files will do, and more text is better."),
      tr("Add a few hundred questions with their answers, or whole conversations, as CSV, JSON or JSONL files."),
      tr("Add questions with short answers that can be checked, such as numbers, as CSV, JSON or JSONL files.")};
  return advice.at(static_cast<int>(goal()));
}

}  // namespace lullwork
