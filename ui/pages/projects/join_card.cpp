#include "ui/pages/projects/join_card.h"

#include "core/base/error.h"

namespace lullwork {

JoinCard::JoinCard(VolunteerModel& model) : model_(model) {
  auto* const details = make_button("preview_details", tr("Details"), Emphasis::quiet);
  details->setCheckable(true);
  auto* const cancel = make_button("cancel_join", tr("Cancel"), Emphasis::quiet);
  auto* const caveat = Label::paragraph(tr("These details come from the project's owner, and the costs are estimates. "
                                           "A project sends you only data, never programs."),
                                        Tone::muted, TextStyle::caption);
  preview_ = as_widget(stack({row({icon_, {name_, 1}}, 14), facts_, caveat, note_,
                              row({join_, watch_, cancel, LayoutItem::spacer(), details}), address_},
                             12));
  add({new Label(tr("Join with an invite"), TextStyle::heading), row({{field_, 1}, look_}), problem_, asking_,
       preview_});
  go_to(Step::empty);

  connect(field_, &QLineEdit::textEdited, this, [this] { read_invite(false); });
  connect(field_, &QLineEdit::returnPressed, this, [this] { read_invite(true); });
  connect(look_, &QPushButton::clicked, this, [this] { read_invite(true); });
  connect(join_, &QPushButton::clicked, this, [this] { join(true); });
  address_->hide();
  connect(details, &QPushButton::toggled, address_, &QWidget::setVisible);
  connect(watch_, &QPushButton::clicked, this, [this] { join(false); });
  connect(cancel, &QPushButton::clicked, this, &JoinCard::clear);
  connect(asking_, &Notice::action_clicked, this, &JoinCard::clear);
}

void JoinCard::open_invite(const QString& text) {
  field_->setText(text);
  field_->setCursorPosition(0);
  field_->setFocus();
  read_invite(true);
}

void JoinCard::go_to(Step step) {
  if (step_ == Step::asking) model_.cancel_preview();
  step_ = step;
  problem_->set_message({}, Tone::bad);
  asking_->set_message(step == Step::asking ? tr("Contacting the project…") : QString(), Tone::accent);
  preview_->setVisible(step == Step::previewing);
}

// An incomplete link is not reported as an error while it is being typed.
void JoinCard::read_invite(bool show_errors) {
  try {
    const Invite invite = parse_invite(field_->text().toStdString());
    if (step_ != Step::empty && invite.link() == invite_.link() && !show_errors) return;
    invite_ = invite;
  } catch (const Error& error) {
    go_to(Step::empty);
    if (show_errors)
      problem_->set_problem(
          explained(display_text(error.what()),
                    tr("That is not an invite link. Ask the project's owner for one, and paste all of it.")));
    return;
  }
  go_to(Step::asking);
  model_.preview(
      invite_, this, [this](const ProjectPreview& preview) { show_preview(preview); },
      [this](const Problem& problem) {
        go_to(Step::empty);
        problem_->set_problem(problem);
      });
}

void JoinCard::show_preview(const ProjectPreview& preview) {
  const ProjectStatus& status = preview.status;
  project_name_ = status.name;
  name_->set(display_text(status.name));
  icon_->show_project(name_->text(), preview.icon);
  address_->set(tr("The project's server is at %1.").arg(display_text(invite_.origin)));
  facts_->show_status(status);
  QString note;
  if (model_.project(invite_.project_key) != nullptr) note = tr("You have joined this project already.");
  if (status.state == ProjectState::paused) note = tr("The owner has paused this project. Work comes when it resumes.");
  if (status.finished())
    note = tr("This project has finished, so there is nothing left to train. Watch it to chat with its model.");
  const bool lacks_invite = status.withheld && invite_.secret.empty();
  if (lacks_invite) note = tr("This project is by invitation, and this link holds none. Ask its owner for one.");
  note_->set_message(note, Tone::accent);
  join_->setEnabled(!status.finished() && !lacks_invite);
  go_to(Step::previewing);
  // The page scrolls to the preview, but the focus stays in the field, because a stray key must not join the project.
  scroll_into_view(this, gap);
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
