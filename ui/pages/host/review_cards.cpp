#include "ui/pages/host/review_cards.h"

#include "ui/model/host/host_wording.h"
#include "ui/pages/host/fields.h"

namespace lullwork {

using Step = ProjectMaker::Step;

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

ReviewCards::ReviewCards(ProjectMaker& maker) : maker_(maker) {
  QPushButton* const cancel = make_button("cancel_making", tr("Cancel"));
  QPushButton* const start = make_button("start_project", tr("Start the project"), Emphasis::primary);
  QPushButton* const back = make_button("back_to_form", tr("Back"), Emphasis::quiet);
  working_ = new Card({row({{stack({task_, stage_}, 2), 1}, cancel}), bar_});
  auto* const check = new Card(
      {new Label(tr("The data"), Type::heading), new Columns(110, {kept_, dropped_, tokens_, passes_}), report_});
  auto* const plan = new Card({heading(tr("The plan"), tr("All but the counts are estimates.")), plan_.layout()});
  findings_ = boxed(stack({check, plan, warning_, problem_, row({start, back, {note_, 1}})}, gap));
  report_->setFixedHeight(12 * report_->fontMetrics().lineSpacing());
  note_->setAlignment(Qt::AlignLeading | Qt::AlignVCenter);
  setLayout(stack({working_, findings_}, gap));
  warning_->say(HostWording::who_reads_the_data(), Tone::accent);

  connect(start, &QPushButton::clicked, &maker, &ProjectMaker::make);
  for (const QPushButton* const button : {cancel, back})
    connect(button, &QPushButton::clicked, &maker, &ProjectMaker::go_back);
  connect(&maker, &ProjectMaker::refused, this, [this] {
    if (isVisible()) bring_into_view(problem_);
  });
}

void ReviewCards::refresh() {
  const Step step = maker_.step();
  if (std::exchange(step_, step) != step) {
    // Otherwise Qt hands the focus to the next button, and a second Enter would start or cancel.
    if (isAncestorOf(window()->focusWidget())) window()->setFocus();
    if (step == Step::reviewing) show_review(maker_.review());
  }
  working_->setHidden(step == Step::reviewing);
  findings_->setVisible(step == Step::reviewing);
  const QString name = shown(maker_.form().name);
  const ProjectMaker::Progress progress = maker_.progress();
  task_->set((step == Step::making ? tr("Making %1") : tr("Checking %1")).arg(name));
  stage_->set(shown(progress.stage) + QChar(0x2026));
  set_share(*bar_, progress.done);
  problem_->say(maker_.problem(ProjectMaker::Part::start), Tone::bad);
}

void ReviewCards::show_review(const Review& review) {
  const QString count = Wording::rounded(static_cast<double>(review.tokens));
  kept_->set(Wording::number(review.kept));
  dropped_->set(Wording::number(review.dropped));
  tokens_->set(review.counted_in_bytes ? Wording::size(review.tokens) : tr("%1 tokens").arg(count));
  passes_->set(Wording::rounded(review.passes));
  report_->setPlainText(shown(review.report + '\n' + review.sample).trimmed());

  // The lines differ from plan to plan, and their order counts.
  plan_.drop_the_rest();
  for (const auto& [title, text] : review.plan) plan_.keep(title, shown(title)).set(shown(text));
  plan_.keep("folder", tr("Folder")).set(Wording::path(review.folder));
  plan_.drop_the_rest();
  note_->set(maker_.interrupted() ? tr("Cancelled. Starting again goes on where it stopped.")
                                  : tr("At first, only this PC can reach it."));
}

}  // namespace lullwork
