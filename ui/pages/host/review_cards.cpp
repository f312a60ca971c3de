#include "ui/pages/host/review_cards.h"

#include "ui/model/host/host_wording.h"
#include "ui/pages/host/fields.h"

namespace lullwork {

using Step = ProjectWizard::Step;

class PlanRow : public QWidget {
 public:
  explicit PlanRow(const QString& title) {
    Label* const caption = Label::paragraph(title, Tone::muted);
    caption->setFixedWidth(fontMetrics().averageCharWidth() * 15);
    setLayout(row({caption, {text_, 1}}));
  }
  void set(const QString& text) { text_->set(text); }

 private:
  Label* text_ = named(Label::paragraph(), "plan_line");
};

ReviewCards::ReviewCards(ProjectWizard& wizard) : wizard_(wizard) {
  QPushButton* const cancel = make_button("cancel_making", tr("Cancel"));
  QPushButton* const start = make_button("start_project", tr("Start the project"), Emphasis::primary);
  QPushButton* const back = make_button("back_to_form", tr("Back"), Emphasis::quiet);
  working_ = new Card({row({{stack({task_, stage_}, 2), 1}, cancel}), bar_});
  auto* const check = new Card(
      {new Label(tr("The data"), TextStyle::heading), new Columns(110, {kept_, dropped_, tokens_, passes_}), report_});
  auto* const plan = new Card({heading(tr("The plan"), tr("The sizes and times are estimates.")), plan_.layout()});
  findings_ = as_widget(stack({check, plan, warning_, problem_, row({start, back, {note_, 1}})}, gap));
  report_->setFixedHeight(12 * report_->fontMetrics().lineSpacing());
  note_->setAlignment(Qt::AlignLeading | Qt::AlignVCenter);
  setLayout(stack({working_, findings_}, gap));
  warning_->set_message(HostWording::data_privacy_warning(), Tone::accent);

  connect(start, &QPushButton::clicked, &wizard, &ProjectWizard::create);
  for (const QPushButton* const button : {cancel, back})
    connect(button, &QPushButton::clicked, &wizard, &ProjectWizard::go_back);
  connect(&wizard, &ProjectWizard::refused, this, [this] {
    if (isVisible()) scroll_into_view(problem_);
  });
}

void ReviewCards::refresh() {
  const Step step = wizard_.step();
  if (std::exchange(step_, step) != step) {
    // Otherwise Qt moves the focus to the next button, and a second Enter would start or cancel.
    if (isAncestorOf(window()->focusWidget())) window()->setFocus();
    if (step == Step::reviewing) show_review(wizard_.review());
  }
  working_->setHidden(step == Step::reviewing);
  findings_->setVisible(step == Step::reviewing);
  const QString name = display_text(wizard_.form().name);
  const ProjectWizard::Progress progress = wizard_.progress();
  task_->set((step == Step::creating ? tr("Creating %1") : tr("Checking %1")).arg(name));
  stage_->set(display_text(progress.stage) + QChar(0x2026));
  set_progress(*bar_, progress.done);
  problem_->set_message(wizard_.problem(FormSection::start), Tone::bad);
}

void ReviewCards::show_review(const ProjectReview& review) {
  const QString count = Wording::rounded(static_cast<double>(review.tokens));
  kept_->set(Wording::number(review.kept));
  dropped_->set(Wording::number(review.dropped));
  tokens_->set(review.counted_in_bytes ? Wording::size(review.tokens) : tr("%1 tokens").arg(count));
  passes_->set(Wording::rounded(review.passes));
  const std::string report = HostWording::data_message(QString::fromStdString(review.report)).toStdString();
  report_->setPlainText(display_text(report + '\n' + review.sample).trimmed());

  // The rows are built again, because their titles and their order differ from plan to plan.
  plan_.remove_unused();
  for (const auto& [title, text] : review.plan) plan_.get_or_create(title, display_text(title)).set(display_text(text));
  plan_.get_or_create("folder", tr("Folder")).set(Wording::path(review.folder));
  plan_.remove_unused();
  note_->set(wizard_.interrupted() ? tr("Cancelled. If you start the project again, it continues where it stopped.")
                                   : tr("At first, only this PC can reach the project."));
}

}  // namespace lullwork
