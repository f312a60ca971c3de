#include "ui/pages/host/model_cards.h"

#include "ui/model/chat_model.h"
#include "ui/model/host/host_wording.h"
#include "ui/widgets/dialogs.h"

namespace lullwork {

using Operation = HostModel::Operation;

namespace {

struct FormatLabels {
  QString title;
  // The suggested name of the export is the project's name with this appended.
  QString file_suffix;
};

FormatLabels labels_of(ExportFormat format, bool has_experts) {
  switch (format) {
    case ExportFormat::hugging_face:
      return {has_experts ? ModelCards::tr("A folder with every expert") : ModelCards::tr("A Hugging Face folder"),
              "-model"};
    case ExportFormat::gguf:
      return {ModelCards::tr("GGUF, for Ollama or LM Studio"), ".gguf"};
    case ExportFormat::jsonl:
      return {ModelCards::tr("The answers, as JSON Lines"), "-answers.jsonl"};
    case ExportFormat::peft:
      return {ModelCards::tr("Only the trained add-on, for PEFT"), "-adapter"};
  }
  return {};
}

QString export_help(const HostView& hosted) {
  if (const std::optional<RolloutStatus>& rollouts = hosted.status.rollouts) {
    return rollouts->trains
               ? ModelCards::tr(
                     "Export the best model, or the model of another round. The best one gets the most test "
                     "questions right.")
               : ModelCards::tr("Export the answers so far, without those that are repeated or were cut off.");
  }
  return hosted.keeps_rounds ? ModelCards::tr(
                                   "Export the best model, or the model of another round. The best one is best at "
                                   "guessing text that it has never seen.")
                             : ModelCards::tr("Export the latest model. You can do this while the project is running.");
}

}  // namespace

ModelCards::ModelCards(VolunteerModel& model, HostModel& host) : host_(host), formats_(host.view().export_formats()) {
  const HostView& hosted = host.view();

  QPushButton* const add = make_button("extend", tr("Extend…"));
  QPushButton* const close_button = make_button("close_project", tr("Close the project"));
  for (const ExportFormat format : formats_) format_->addItem(labels_of(format, !hosted.status.experts.empty()).title);
  more_tokens_->setMinimum(1);
  more_tokens_->setSingleStep(1e6);
  more_tokens_->setValue(static_cast<double>(hosted.status.target_tokens));

  round_->setEnabled(hosted.keeps_rounds);
  auto* const exporting = new Card({heading(tr("Export"), export_help(hosted)),
                                    new Columns(230, {captioned(format_), captioned(type_), captioned(round_)}), save_,
                                    exporting_, exported_, row({try_, open_folder_, LayoutItem::spacer()})});
  auto* const extending =
      new Card({heading(tr("Train for longer, or stop early"),
                        tr("The training goes on with the same data. If the project is near its end, the model may get "
                           "worse for a while before it gets better.")),
                captioned(more_tokens_,
                          tr("A token is a word or a piece of one. The first suggestion doubles the training."), add),
                row({finish_, LayoutItem::spacer()}), extending_problem_});
  auto* const folder =
      new Card({row({{heading(tr("Folder"), Wording::path(hosted.hosting.folder)), 1}, close_button}, 20)});
  setLayout(stack({exporting, extending, folder}, gap));
  if (formats_.front() == ExportFormat::jsonl) extending->hide();
  // Most owners want to run the model, so the file for that is the first choice.
  if (const auto gguf = std::ranges::find(formats_, ExportFormat::gguf); gguf != formats_.end())
    format_->setCurrentIndex(static_cast<int>(gguf - formats_.begin()));
  offer_types();
  type_->setCurrentIndex(std::max(0, type_->findData("q8_0")));
  connect(format_, &QComboBox::currentIndexChanged, this, &ModelCards::offer_types);
  connect(finish_, &QPushButton::clicked, this, &ModelCards::finish);
  connect(try_, &QPushButton::clicked, this,
          [this, &model] { emit model.chat_wanted(host_.exported_round() ? exported_source : hosted_source); });
  connect(open_folder_, &QPushButton::clicked, this, [this] { open_folder_of(host_.exported_path()); });
  connect(save_, &QPushButton::clicked, this, &ModelCards::export_model);
  connect(exporting_, &Notice::action_clicked, &host, &HostModel::cancel_export);
  connect(add, &QPushButton::clicked, this, &ModelCards::extend);
  connect(close_button, &QPushButton::clicked, this, &ModelCards::close_project);
}

void ModelCards::offer_types() {
  const ExportFormat format = formats_.at(format_->currentIndex());
  std::vector<Choice> choices = {{"f32", tr("Exact (32 bits)")},
                                 {"bf16", tr("Half the size, for more training (bf16)")},
                                 {"f16", tr("Half the size, for older GPUs (f16)")}};
  if (format == ExportFormat::gguf) {
    choices.push_back({"q8_0", tr("A quarter of the size (Q8_0)")});
    choices.push_back({"q4_0", tr("Smallest, less accurate (Q4_0)")});
  }
  set_choices(*type_, choices);
  type_->setEnabled(format != ExportFormat::jsonl);
}

void ModelCards::refresh() {
  finish_->setVisible(host_.view().status.round > 0 && host_.view().status.round < host_.view().status.rounds);
  const auto rounds = static_cast<double>(host_.view().status.round);
  // Setting the maximum rewrites the text, which may be half typed.
  if (round_->maximum() != rounds && !round_->hasFocus()) round_->setMaximum(rounds);
  const QString doing = host_.cancelling_export() ? tr("Cancelling…") : tr("Exporting…");
  exporting_->set_message(host_.busy(Operation::exporting) ? doing : QString(), Tone::accent);
  if (const QString problem = host_.problem(Operation::exporting); !problem.isEmpty()) {
    exported_->set_message(problem, Tone::bad);
  } else {
    exported_->set_message(host_.exported(), Tone::good);
  }
  const bool has_exported = !host_.exported().isEmpty();
  try_->setVisible(has_exported && formats_.front() != ExportFormat::jsonl);
  open_folder_->setVisible(has_exported);
  set_emphasis(*save_, has_exported ? Emphasis::normal : Emphasis::primary);
  extending_problem_->set_message(host_.problem(Operation::extending), Tone::bad);
}

void ModelCards::export_model() {
  if (host_.busy(Operation::exporting)) return;
  const ExportFormat format = formats_.at(format_->currentIndex());
  const QString suffix = labels_of(format, !host_.view().status.experts.empty()).file_suffix;
  const RoundChoice round = round_->value() > 0 ? RoundChoice(whole_number(*round_)) : BestRound{};
  const WeightType type = enum_named<WeightType>(chosen_key(*type_)).value_or(WeightType::f32);
  ask_where_to_save(
      this, tr("Export the model"), HostWording::file_name(host_.view().status.name) + suffix,
      [this, format, round, type](const Path& target) { host_.export_model(target, format, round, type); });
}

void ModelCards::extend() {
  const int64_t tokens = whole_number(*more_tokens_);
  ask(this,
      {tr("Train on %1 more tokens?").arg(Wording::number(tokens)),
       tr("The project's volunteers go on with no new invite."), tr("Extend"), tr("Cancel")},
      [this, tokens] { host_.extend(tokens); });
}

void ModelCards::finish() {
  ask(this,
      {tr("End the project after round %1?").arg(Wording::number(host_.view().status.round)),
       tr("The model keeps all that it has learnt so far. You can extend the project later."), tr("End it"),
       tr("Keep training")},
      [this] { host_.finish(); });
}

void ModelCards::close_project() {
  if (!host_.view().serving) return host_.close_project();
  ask(this,
      {tr("Close the project, and stop hosting it?"),
       tr("The project's folder is kept, and you can open it again. Until then, your volunteers will have to wait."),
       tr("Close"), tr("Keep hosting")},
      [this] { host_.close_project(); });
}

}  // namespace lullwork
