#include "ui/pages/host/model_cards.h"

#include "ui/model/host/host_wording.h"
#include "ui/widgets/dialogs.h"

namespace lullwork {

using Topic = HostModel::Topic;

ModelCards::ModelCards(HostModel& host) : host_(host) {
  const HostView& hosted = host.view();
  QPushButton* const save = make_button("export_model", tr("Export…"), Emphasis::primary);
  QPushButton* const add = make_button("extend", tr("Extend…"));
  QPushButton* const put_away = make_button("close_project", tr("Close the project"));
  std::vector<Choice> formats = {{"hf", tr("A Hugging Face folder")}, {"gguf", tr("A GGUF file, for llama.cpp")}};
  // A GGUF file holds one model.
  if (!hosted.status.experts.empty()) formats = {{"hf", tr("A folder with every expert")}};
  if (hosted.has_adapter && hosted.status.experts.empty())
    formats.push_back({"peft", tr("The adapter alone, for PEFT")});
  set_choices(*format_, std::move(formats));
  more_tokens_->setMinimum(1);
  more_tokens_->setSingleStep(1e6);
  more_tokens_->setValue(static_cast<double>(hosted.status.target_tokens));

  const bool keeps_rounds = hosted.status.method != "evolve";
  round_->setEnabled(keeps_rounds);
  auto* const exporting = new Card(
      {heading(tr("Export"), keeps_rounds ? tr("Export the round with the lowest held-out loss, or choose another one.")
                                          : tr("The latest model, even while the project goes on.")),
       new Columns(230, {captioned(format_), captioned(round_)}), save, exporting_, exported_});
  auto* const extending =
      new Card({heading(tr("Train it further"),
                        tr("No data is added, so the rows repeat. Near the end, the loss may rise for a while.")),
                captioned(more_tokens_, {}, add), extending_problem_});
  auto* const folder =
      new Card({row({{heading(tr("Folder"), Wording::path(hosted.hosting.folder)), 1}, put_away}, 20)});
  setLayout(stack({exporting, extending, folder}, gap));
  connect(save, &QPushButton::clicked, this, &ModelCards::export_model);
  connect(exporting_, &Notice::acted, &host, &HostModel::cancel_export);
  connect(add, &QPushButton::clicked, this, &ModelCards::extend);
  connect(put_away, &QPushButton::clicked, this, &ModelCards::close_project);
}

void ModelCards::refresh() {
  const auto rounds = static_cast<double>(host_.view().status.round);
  // Setting it rewrites the text, which may be half typed.
  if (round_->maximum() != rounds && !round_->hasFocus()) round_->setMaximum(rounds);
  const QString doing = host_.cancelling_export() ? tr("Cancelling…") : tr("Exporting…");
  exporting_->say(host_.busy(Topic::exporting) ? doing : QString(), Tone::accent);
  if (const QString problem = host_.problem(Topic::exporting); !problem.isEmpty()) {
    exported_->say(problem, Tone::bad);
  } else {
    exported_->say(host_.exported(), Tone::good);
  }
  extending_problem_->say(host_.problem(Topic::extending), Tone::bad);
}

void ModelCards::export_model() {
  if (host_.busy(Topic::exporting)) return;
  const std::string key = chosen_key(*format_);
  std::pair format(ExportFormat::hugging_face, "-model");
  if (key == "gguf") format = {ExportFormat::gguf, ".gguf"};
  if (key == "peft") format = {ExportFormat::peft, "-adapter"};
  const RoundChoice round = round_->value() > 0 ? RoundChoice(whole_number(*round_)) : BestRound{};
  ask_where_to_save(this, tr("Export the model"), HostWording::file_name(host_.view().status.name) + format.second,
                    [this, format, round](const Path& target) { host_.export_model(target, format.first, round); });
}

void ModelCards::extend() {
  const int64_t tokens = whole_number(*more_tokens_);
  ask(this,
      {tr("Train on %1 more tokens?").arg(Wording::number(tokens)), tr("A project cannot be shortened again."),
       tr("Extend"), tr("Cancel")},
      [this, tokens] { host_.extend(tokens); });
}

void ModelCards::close_project() {
  if (!host_.view().serving) return host_.close_project();
  ask(this,
      {tr("Close the project, and stop hosting it?"),
       tr("Its folder stays as it is, and you can open it again. Until then, its volunteers must wait."), tr("Close"),
       tr("Go on hosting")},
      [this] { host_.close_project(); });
}

}  // namespace lullwork
