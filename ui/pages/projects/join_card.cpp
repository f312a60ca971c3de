#include "ui/pages/projects/join_card.h"

#include <QScrollArea>

#include "core/base/error.h"

namespace lullwork {

JoinCard::JoinCard(VolunteerModel& model) : model_(model) {
  auto* const watch = make_button("watch", tr("Only watch"));
  auto* const cancel = make_button("cancel_join", tr("Cancel"), Emphasis::quiet);
  auto* const caveat = Label::paragraph(
      tr("All this is the project's own word, and the costs are estimates. A project sends data, never programs."),
      Tone::muted, Type::caption);
  preview_ = boxed(
      stack({stack({name_, address_}, 0), facts_, caveat, remark_, row({join_, watch, cancel, Part::room()})}, 12));
  add({new Label(tr("Join a project"), Type::heading), row({{field_, 1}, look_}), problem_, asking_, preview_});
  go_to(Step::empty);

  connect(field_, &QLineEdit::textEdited, this, [this] { take_text(false); });
  connect(field_, &QLineEdit::returnPressed, this, [this] { take_text(true); });
  connect(look_, &QPushButton::clicked, this, [this] { take_text(true); });
  connect(join_, &QPushButton::clicked, this, [this] { join(true); });
  connect(watch, &QPushButton::clicked, this, [this] { join(false); });
  connect(cancel, &QPushButton::clicked, this, &JoinCard::clear);
  connect(asking_, &Notice::acted, this, &JoinCard::clear);
}

void JoinCard::open_invite(const QString& text) {
  field_->setText(text);
  field_->setCursorPosition(0);
  field_->setFocus();
  take_text(true);
}

void JoinCard::go_to(Step step) {
  if (step_ == Step::asking) model_.cancel_preview();
  step_ = step;
  problem_->say({}, Tone::bad);
  asking_->say(step == Step::asking ? tr("Asking %1 about the project…").arg(shown(invite_.origin)) : QString(),
               Tone::accent);
  preview_->setVisible(step == Step::previewing);
}

// Half a link is no mistake while it is being typed.
void JoinCard::take_text(bool complain) {
  try {
    const Invite invite = parse_invite(field_->text().toStdString());
    if (step_ != Step::empty && invite.link() == invite_.link() && !complain) return;
    invite_ = invite;
  } catch (const Error& error) {
    go_to(Step::empty);
    if (complain) problem_->say(shown(error.what()), Tone::bad);
    return;
  }
  go_to(Step::asking);
  model_.preview(
      invite_, this, [this](const ProjectStatus& status) { show_preview(status); },
      [this](const QString& cause) {
        go_to(Step::empty);
        problem_->say(cause, Tone::bad);
      });
}

void JoinCard::show_preview(const ProjectStatus& status) {
  project_name_ = status.name;
  name_->set(shown(status.name));
  address_->set(shown(invite_.origin));
  facts_->show_status(status);
  QString remark;
  if (model_.project(invite_.project_key) != nullptr) remark = tr("You have joined this project already.");
  if (status.finished()) remark = tr("This project has finished, so there is nothing left to train.");
  remark_->say(remark, Tone::accent);
  join_->setEnabled(!status.finished());
  go_to(Step::previewing);
  // Once the layout has made room, so that the page scrolls to it. Not the focus: a stray key must not join.
  QTimer::singleShot(0, this, [this] {
    for (QWidget* above = parentWidget(); above != nullptr; above = above->parentWidget()) {
      if (auto* const page = qobject_cast<QScrollArea*>(above)) page->ensureWidgetVisible(this, 0, gap);
    }
  });
}

void JoinCard::join(bool donating) {
  model_.join(invite_, donating, project_name_);
  clear();
  emit joined();
}

void JoinCard::clear() {
  field_->clear();
  field_->setFocus();
  go_to(Step::empty);
}

}  // namespace lullwork
