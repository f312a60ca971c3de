#include "ui/pages/chat/chat_page.h"

#include "ui/model/host/host_model.h"
#include "ui/pages/chat/transcript.h"
#include "ui/widgets/dialogs.h"

namespace lullwork {

ChatPage::ChatPage(VolunteerModel& model, HostModel& host)
    : Page(model, 980), host_(host), chat_(model), transcript_(new Transcript()) {
  Card* const options = options_card();
  options_->setCheckable(true);
  source_->setMinimumWidth(200);
  compare_->setText(tr("Compare with the model as it began"));
  status_->setAlignment(Qt::AlignTrailing | Qt::AlignVCenter);
  send_->setMinimumWidth(84);
  composer_ = as_widget(stack({row({{input_, 1}, send_}), row({compare_, {status_, 1}})}, 8));
  add({row({new Label(tr("Chat"), TextStyle::title), LayoutItem::spacer(), source_, clear_, options_}, 6),
       options,
       outdated_,
       {introduction_, 1},
       {transcript_, 1},
       problem_,
       composer_});
  options->hide();
  setFocusProxy(input_);

  connect(options_, &QPushButton::toggled, options, &QWidget::setVisible);
  connect(source_, &QComboBox::activated, this, &ChatPage::refresh);
  connect(compare_, &QAbstractButton::toggled, this, &ChatPage::show_introduction);
  connect(clear_, &QPushButton::clicked, &chat_, &ChatModel::clear);
  connect(input_, &QLineEdit::returnPressed, this, &ChatPage::send);
  connect(send_, &QPushButton::clicked, this,
          [this] { chat_.phase() == ChatModel::Phase::idle ? send() : chat_.stop(); });
  connect(outdated_, &Notice::action_clicked, &chat_, &ChatModel::fetch_latest);
  connect(delete_, &QPushButton::clicked, this, &ChatPage::ask_to_delete);
  connect(&chat_, &ChatModel::changed, this, &ChatPage::show_chat);
  connect(&chat_, &ChatModel::message_returned, this, [this](const QString& message) {
    if (input_->text().isEmpty()) input_->setText(message);
  });
  connect(&host, &HostModel::changed, this, [this] {
    if (isVisible()) refresh();
  });
}

Card* ChatPage::options_card() {
  const ChatSettings usual;
  for (const auto& [box, value] : {std::pair(temperature_, usual.temperature), {top_p_, usual.top_p}}) {
    box->setDecimals(2);
    box->setSingleStep(0.05);
    box->setValue(value);
  }
  max_tokens_->setMinimum(1);
  max_tokens_->setSuffix(' ' + tr("tokens"));
  max_tokens_->setValue(static_cast<double>(usual.max_tokens));
  return new Card({captioned(system_prompt_, tr("The model reads this before your first message.")),
                   new Columns(150, {captioned(temperature_, tr("Higher values give more surprising words.")),
                                     captioned(top_p_, tr("Lower values rule out unlikely words.")),
                                     captioned(max_tokens_, tr("A token is a word or a piece of one."))}),
                   delete_});
}

std::vector<ChatSource> ChatPage::sources() const {
  std::vector<ChatSource> all;
  for (const ProjectView& project : view().projects) {
    if (!project.status || project.status->has_model())
      all.push_back({QString::fromStdString(project.joined.invite.project_key.hex()), Wording::name_of(project)});
  }
  for (const KeptModelView& kept : view().kept_models) {
    if (model().project(kept.project) == nullptr)
      all.push_back({QString::fromStdString(kept.project.hex()), display_text(kept.name)});
  }
  const HostView& hosted = host_.view();
  if (!hosted.open || !hosted.status.has_model()) return all;
  const QString name = display_text(hosted.status.name);
  all.push_back({hosted_source, tr("%1 (hosted)").arg(name), hosted.hosting.folder});
  if (const std::optional<int64_t> round = host_.exported_round())
    all.push_back(
        {exported_source, tr("%1 (round %2)").arg(name, Wording::number(*round)), hosted.hosting.folder, round});
  return all;
}

void ChatPage::open_chat(const QString& source) {
  source_->setCurrentIndex(std::max(0, source_->findData(source)));
  refresh();
  input_->setFocus();
}

void ChatPage::refresh() {
  const std::vector<ChatSource> all = sources();
  std::vector<Choice> choices;
  choices.reserve(all.size());
  for (const ChatSource& source : all) choices.push_back({source.key, source.name});
  set_choices(*source_, std::move(choices));
  for (QWidget* const control : std::initializer_list<QWidget*>{source_, options_, composer_})
    control->setHidden(all.empty());
  chat_.choose(all.empty() ? ChatSource() : all.at(source_->currentIndex()));
  show_chat();
}

void ChatPage::showEvent(QShowEvent* event) {
  chat_.set_watched(true);
  Page::showEvent(event);
}

void ChatPage::hideEvent(QHideEvent* event) {
  chat_.set_watched(false);
  Page::hideEvent(event);
}

void ChatPage::show_chat() {
  using Phase = ChatModel::Phase;
  const Phase phase = chat_.phase();
  const bool is_empty = chat_.exchanges().empty();
  transcript_->show_chat(chat_);
  transcript_->setHidden(is_empty);
  introduction_->setVisible(is_empty);
  clear_->setHidden(is_empty);
  show_introduction();
  send_->setText(phase == Phase::idle ? tr("Send") : tr("Stop"));
  input_->setPlaceholderText(chat_.continues_texts() ? tr("Begin a text, and this model continues it")
                                                     : tr("Type a message"));
  const QStringList statuses = {tr("Your messages stay on this PC."),
                                tr("Getting the model: %1%").arg(static_cast<int>(100 * chat_.downloaded())),
                                tr("Waking the model up…"), tr("The model is writing…")};
  status_->set(statuses.at(static_cast<int>(phase)));
  problem_->set_problem(chat_.problem());

  const KeptModelView* const kept = chat_.kept_copy();
  const ProjectView* const project = model().project(chat_.source().project());
  const bool is_online = project != nullptr && project->status && project->unreachable.empty();
  const bool is_outdated =
      kept != nullptr && is_online && !is_final(*kept, view()) && project->status->round > kept->round;
  outdated_->set_message(is_outdated && phase == Phase::idle
                             ? tr("This is the model of round %1, and the project has trained it further since.")
                                   .arg(Wording::number(kept->round))
                             : QString(),
                         Tone::accent);
  compare_->setEnabled(kept == nullptr || kept->has_first_weights || is_online);
  delete_->setVisible(kept != nullptr);
  if (kept != nullptr)
    delete_->setText(tr("Delete this PC's copy of the model (%1)…").arg(Wording::size(kept->disk_bytes)));
}

void ChatPage::show_introduction() {
  if (chat_.source().key.isEmpty()) {
    return introduction_->set_message(
        tr("No model to talk to yet"),
        tr("Join or host a project, or try the practice project. Its model will appear here."));
  }
  QString text =
      tr("The model runs on your PC, and donation pauses while you chat. Small models make many mistakes, so enjoy "
         "their answers, but do not rely on them.");
  const ProjectView* const project = model().project(chat_.source().project());
  if (project != nullptr && project->status && !project->joined.practice && chat_.kept_copy() == nullptr) {
    const int64_t models = compare_->isChecked() ? 2 : 1;
    const auto bytes =
        models * static_cast<int64_t>(sizeof(float)) * std::min(project->status->parameters, max_json_integer);
    text += ' ' + tr("Your first message downloads the model, which takes about %1 at most.").arg(Wording::size(bytes));
  }
  introduction_->set_message(tr("Talk to %1").arg(elided(chat_.source().name, 60)), text);
}

void ChatPage::send() {
  const std::string message = typed_text(*input_);
  if (message.empty() || chat_.phase() != ChatModel::Phase::idle) return;
  input_->clear();
  chat_.send(message, {typed_text(*system_prompt_), temperature_->value(), top_p_->value(), whole_number(*max_tokens_)},
             compare_->isEnabled() && compare_->isChecked());
}

void ChatPage::ask_to_delete() {
  const PublicKey project = chat_.source().project();
  chat_.release();
  ask(this,
      {tr("Delete this PC's copy of %1?").arg(elided(chat_.source().name, 60)),
       tr("You can get the model again only while its project is online. Files that you have saved are not touched."),
       tr("Delete"), tr("Keep")},
      [this, project] { model().delete_model(project); });
}

}  // namespace lullwork
