#include "ui/pages/host/review_cards.h"

#include "ui/model/host/host_wording.h"
#include "ui/widgets/fields.h"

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
  QPushButton* const show_details = make_button("review_details", tr("Details"), Emphasis::quiet);
  const auto card = [](const QString& title, std::initializer_list<QWidget*> tiles) {
    return new Card({new Label(title, TextStyle::heading), new Columns(tiles.size() == 4 ? 140 : 96, tiles, 10),
                     LayoutItem::spacer()});
  };
  auto* const details =
      new Card({heading(tr("Details"), tr("This is the full plan, and a report with a sample of your data.")),
                plan_.layout(), report_});
  findings_ = as_widget(
      stack({new Columns(370, {card(tr("Your data"), {kept_, dropped_, tokens_, passes_}),
                               card(tr("The training, roughly"), {model_, duration_, crowd_, rounds_})}),
             new Columns(370, {card(tr("What each volunteer needs"), {their_memory_, their_disk_, their_traffic_}),
                               card(tr("What this PC needs"), {own_memory_, own_disk_, own_traffic_})}),
             tips_, warning_, problem_, row({start, back, {note_, 1}, show_details}), details},
            gap));
  details->hide();
  show_details->setCheckable(true);
  connect(show_details, &QPushButton::toggled, details, &QWidget::setVisible);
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
  problem_->set_problem(explained(wizard_.problem(FormSection::start),
                                  tr("The model could not be downloaded. Check your connection, and start again.")));
}

void ReviewCards::show_plan(const ProjectPlan& plan) {
  model_->set(tr("%1 weights").arg(Wording::rounded(static_cast<double>(plan.parameters))),
              tr("Training adjusts these numbers."));
  duration_->set(Wording::rough_duration(plan.crowd_seconds), tr("if the volunteers stay online"));
  crowd_->set(Wording::number(plan.devices));
  rounds_->set(Wording::number(plan.rounds), tr("Each joins everybody's work."));
  their_memory_->set(Wording::size(plan.gpu_memory_bytes));
  their_disk_->set(Wording::size(plan.volunteer_disk_bytes));
  their_traffic_->set(Wording::size(plan.volunteer_traffic_bytes));
  own_memory_->set(Wording::size(plan.server_memory_bytes));
  own_disk_->set(Wording::size(plan.server_disk_bytes));
  own_traffic_->set(Wording::size(plan.owner_sent_bytes + plan.owner_received_bytes));
}

void ReviewCards::show_tips(const ProjectReview& review) {
  constexpr double many_passes = 10;
  const ProjectPlan& plan = review.plan;
  QStringList tips;
  if (plan.can_overfit && review.passes > many_passes)
    tips << tr(
        "The model will read your data so often that it may learn it by heart. More data or less time would help.");
  if (plan.too_long > 0)
    tips << tr("Some conversations are too long, and will be cut short: %1.").arg(Wording::number(plan.too_long));
  if (plan.devices > 1 && plan.crowd_seconds > plan.alone_seconds)
    tips << tr("This project is so small that one GPU would finish it faster than a group.");
  tips_->set_message(tips.empty() ? QString() : tr("Tip: %1").arg(tips.join(' ')), Tone::accent);
}

void ReviewCards::show_review(const ProjectReview& review) {
  kept_->set(Wording::number(review.kept));
  dropped_->set(Wording::number(review.dropped), review.dropped > 0 ? tr("The details say why.") : QString());
  tokens_->set(review.counted_in_bytes ? Wording::size(review.tokens) : Wording::tokens(review.tokens),
               review.counted_in_bytes ? QString() : tr("A token is a word or a piece of one."));
  show_plan(review.plan);
  show_tips(review);
  passes_->set(review.passes < 10 ? Wording::decimal(review.passes, review.passes < 0.1 ? 2 : 1)
                                  : Wording::rounded(review.passes));
  const std::string report = HostWording::data_message(QString::fromStdString(review.report)).toStdString();
  report_->setPlainText(display_text(report + '\n' + review.sample).trimmed());

  // The rows are built again, because their titles and their order differ from plan to plan.
  plan_.remove_unused();
  for (const auto& [title, text] : review.plan_lines)
    plan_.get_or_create(title, display_text(title)).set(display_text(text));
  plan_.get_or_create("folder", tr("Folder")).set(Wording::path(review.folder));
  plan_.remove_unused();
  note_->set(wizard_.interrupted() ? tr("Cancelled. If you start the project again, it continues where it stopped.")
                                   : tr("At first, only this PC can reach the project."));
}

}  // namespace lullwork
