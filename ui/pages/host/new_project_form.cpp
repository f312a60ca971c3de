#include "ui/pages/host/new_project_form.h"

#include <QDir>

#include "core/architecture/model_layout.h"
#include "core/models/recipes/presets.h"
#include "core/tokenizer/chat/built_in_templates.h"
#include "ui/model/host/host_wording.h"
#include "ui/pages/host/goal_card.h"
#include "ui/widgets/dialogs.h"

namespace lullwork {
namespace {

constexpr size_t listed_paths = 12;

std::vector<Choice> preset_choices() {
  std::vector<Choice> choices;
  for (const Preset& preset : presets()) {
    const QString name = QString::fromStdString(preset.name);
    const auto weights = static_cast<double>(element_count(model_layout(preset.shape)));
    choices.push_back({name, NewProjectForm::tr("%1: %2 weights").arg(name, Wording::rounded(weights))});
  }
  return choices;
}

std::vector<Choice> template_choices() {
  std::vector<Choice> choices = {{"", NewProjectForm::tr("The model's own")}};
  for (const std::string& name : chat_template_names()) choices.push_back({display_text(name), display_text(name)});
  return choices;
}

void choose_key(QComboBox& box, const std::string& key) {
  box.setCurrentIndex(std::max(0, box.findData(QString::fromStdString(key))));
}

// No shell reads the field's text, so a leading tilde is expanded here.
std::string typed_path(const QLineEdit& field) {
  const std::string text = typed_text(field);
  return text == "~" || text.starts_with("~/") ? QDir::homePath().toStdString() + text.substr(1) : text;
}

}  // namespace

class DataRow : public QWidget {
 public:
  DataRow(const Path& path, const std::function<void()>& remove) {
    QPushButton* const button = make_button("remove_data", NewProjectForm::tr("Remove"), Emphasis::quiet);
    auto* const name = named(new Label(Wording::path(path.filename()), TextStyle::strong), "data_name");
    button->setAccessibleName(NewProjectForm::tr("Remove %1").arg(name->text()));
    setLayout(row({name, {new Label(Wording::path(path.parent_path()), TextStyle::body, Tone::muted), 1}, button}));
    connect(button, &QPushButton::clicked, this, remove);
  }
};

NewProjectForm::NewProjectForm(HostModel& host) : host_(host), goal_(new GoalCard()) {
  problems_and_controls_ = {{FormSection::about, {new Notice("about_problem"), name_}},
                            {FormSection::data, {new Notice("data_problem"), add_files_}},
                            {FormSection::model, {new Notice("model_problem"), nullptr}},
                            {FormSection::options, {new Notice("options_problem"), parent_}},
                            {FormSection::start, {new Notice("check_problem"), nullptr}}};
  QPushButton* const check = make_button("check", tr("Next: review the plan"), Emphasis::primary);
  Card* const options = options_card();
  setLayout(stack({opening_card(), unfinished_, goal_, data_card(), model_card(), about_card(), options,
                   problems_and_controls_.at(FormSection::start).first, row({check, more_, LayoutItem::spacer()})},
                  gap));
  options->hide();
  more_->setCheckable(true);
  clear();
  connect(more_, &QPushButton::toggled, options, &QWidget::setVisible);
  connect(goal_, &GoalCard::chosen, this, [this] {
    offer_suggestions();
    take_suggestion();
  });
  connect(check, &QPushButton::clicked, this, [this] { host_.wizard().check(read_form()); });
  connect(&host.wizard(), &ProjectWizard::refused, this, &NewProjectForm::focus_problem);
}

Card* NewProjectForm::opening_card() {
  QPushButton* const open = make_button("open_project", tr("Open a project…"));
  QPushButton* const reopen = make_button("reopen", tr("Open again"));
  recent_projects_box_ = as_widget(row({{recent_projects_, 1}, reopen}));
  connect(reopen, &QPushButton::clicked, this, [this] { host_.open(chosen_key(*recent_projects_)); });
  connect(open, &QPushButton::clicked, this, [this] {
    ask_for_folder(this, tr("Open a project's folder"), [this](const Path& folder) { host_.open(folder); });
  });
  QBoxLayout* const words =
      heading(tr("Train a model of your own"), tr("This PC hands out the work, and volunteers' PCs do the training. "
                                                  "Before anything starts, you can review your data and a plan."));
  return new Card({row({{words, 1}, open}, 20), recent_projects_box_});
}

Card* NewProjectForm::data_card() {
  QPushButton* const add_folder = make_button("add_folder", tr("Add a folder…"));
  auto* const warning = new Notice("data_warning");
  const auto add = [this](const Path& path) { add_data(path); };
  connect(add_files_, &QPushButton::clicked, this, [this, add] { ask_for_files(this, tr("Add files"), add); });
  connect(add_folder, &QPushButton::clicked, this, [this, add] { ask_for_folder(this, tr("Add a folder"), add); });
  read_options_box_ = as_widget(new Columns(
      170, {captioned(
                fields_,
                tr("If your files use their own column names, map them like this: prompt=english, completion=pirate.")),
            captioned(encoding_, tr("Name the encoding of your text files, such as windows-1252."))}));
  auto* const card = new Card({stack({new Label(tr("Your data"), TextStyle::heading), data_advice_}, 2),
                               data_rows_.layout(), row({add_files_, add_folder, LayoutItem::spacer()}),
                               read_options_box_, problems_and_controls_.at(FormSection::data).first, warning});
  warning->set_message(HostWording::data_privacy_warning(), Tone::accent);
  return card;
}

Card* NewProjectForm::model_card() {
  set_choices(*length_, {{"0", tr("As long as suits the data")},
                         {"600", tr("About 10 minutes")},
                         {"3600", tr("About an hour")},
                         {"28800", tr("About a night")},
                         {"172800", tr("About a weekend")},
                         {"604800", tr("About a week")}});
  connect(suggestion_, &QComboBox::activated, this, &NewProjectForm::take_suggestion);
  return new Card(
      {new Label(tr("The model"), TextStyle::heading),
       new Columns(250, {as_widget(stack({captioned(suggestion_), suggestion_note_, LayoutItem::spacer()}, 4)),
                         captioned(length_, tr("The time is an estimate, for volunteers with ordinary gaming GPUs."))}),
       problems_and_controls_.at(FormSection::model).first});
}

QBoxLayout* NewProjectForm::model_controls() {
  set_choices(*preset_, preset_choices());
  set_choices(*chat_template_, template_choices());
  source_boxes_ = {
      captioned(preset_,
                tr("The two smallest models learn in minutes, even on a CPU. The others need GPUs and a lot of data.")),
      captioned(hub_name_, tr("The model is downloaded when the project is created.")),
      captioned(
          model_folder_,
          tr("Choose a folder with config.json, the tokenizer and the weights, or the folder of an earlier project."),
          folder_chooser(model_folder_))};
  fine_tuning_ = captioned(chat_template_);
  connect(source_->group(), &QButtonGroup::idClicked, this, &NewProjectForm::show_source);
  for (const QComboBox* const box : {preset_, method_})
    connect(box, &QComboBox::activated, this, &NewProjectForm::mark_suggestion);
  connect(hub_name_, &QLineEdit::textEdited, this, &NewProjectForm::mark_suggestion);
  return stack(
      {source_, source_boxes_[0], source_boxes_[1], source_boxes_[2],
       captioned(method_, tr("Your goal chooses a method that suits it. Most others are for research.")), fine_tuning_},
      12);
}

Card* NewProjectForm::about_card() {
  return new Card({heading(tr("About your project"), tr("Volunteers read this before they join.")),
                   new Columns(150, {captioned(name_), captioned(owner_), captioned(licence_)}),
                   captioned(description_), problems_and_controls_.at(FormSection::about).first});
}

Card* NewProjectForm::options_card() {
  tokens_->setSingleStep(1e6);
  uplink_->setSuffix(' ' + tr("Mbit/s"));
  return new Card({new Label(tr("Advanced"), TextStyle::heading), model_controls(),
                   new Columns(170, {captioned(tokens_), captioned(volunteers_), captioned(uplink_), captioned(port_)}),
                   captioned(parent_, tr("Lullwork creates a new folder for the project inside this one."),
                             folder_chooser(parent_)),
                   problems_and_controls_.at(FormSection::options).first});
}

QPushButton* NewProjectForm::folder_chooser(QLineEdit* field) {
  QPushButton* const button = make_button("choose_" + field->objectName(), tr("Choose…"));
  connect(button, &QPushButton::clicked, this, [this, field] {
    ask_for_folder(this, field->accessibleName(),
                   [field](const Path& folder) { field->setText(QString::fromStdString(folder.string())); });
  });
  return button;
}

ProjectForm NewProjectForm::read_form() const {
  ProjectForm form{.name = typed_text(*name_),
                   .owner = typed_text(*owner_),
                   .description = typed_text(*description_),
                   .licence = typed_text(*licence_),
                   .data = data_,
                   .source = static_cast<ModelSource>(source_->chosen()),
                   .model = chosen_key(*preset_),
                   .tokens = whole_number(*tokens_),
                   .volunteers = whole_number(*volunteers_),
                   .uplink_mbit = uplink_->value(),
                   .parent = typed_path(*parent_),
                   .port = static_cast<uint16_t>(whole_number(*port_))};
  form.fields = typed_text(*fields_);
  form.encoding = typed_text(*encoding_);
  form.seconds = length_->currentData().toLongLong();
  form.method = chosen_key(*method_);
  if (form.source == ModelSource::preset) return form;
  form.model = form.source == ModelSource::hub ? typed_text(*hub_name_) : typed_path(*model_folder_);
  form.chat_template = chosen_key(*chat_template_);
  return form;
}

void NewProjectForm::fill(const ProjectForm& form) {
  const auto put = [](QLineEdit* field, const std::string& text) { show_text(*field, QString::fromStdString(text)); };
  put(name_, form.name);
  put(owner_, form.owner);
  put(description_, form.description);
  put(licence_, form.licence);
  put(fields_, form.fields);
  put(encoding_, form.encoding);
  put(hub_name_, form.source == ModelSource::hub ? form.model : "");
  put(model_folder_, form.source == ModelSource::folder ? form.model : "");
  put(parent_, form.parent.empty() ? QDir::home().filePath("Lullwork").toStdString() : form.parent.string());
  choose_key(*preset_, form.model);
  choose_key(*chat_template_, form.chat_template);
  source_->choose(static_cast<int>(form.source));
  tokens_->setValue(static_cast<double>(form.tokens));
  volunteers_->setValue(static_cast<double>(form.volunteers));
  uplink_->setValue(form.uplink_mbit);
  port_->setValue(form.port);
  data_ = form.data;
  unfinished_->set_message({}, Tone::accent);
  show_data();
  show_source();
  choose_key(*method_, form.method);
  choose_key(*length_, std::to_string(form.seconds));
  if (form.method == "grpo") goal_->set_goal(Goal::reason);
  offer_suggestions();
  mark_suggestion();
}

void NewProjectForm::clear() {
  goal_->set_goal(Goal::write);
  fill({});
  offer_suggestions();
  take_suggestion();
}

void NewProjectForm::offer_suggestions() {
  data_advice_->set(goal_->data_advice());
  suggestion_->clear();
  for (const ModelSuggestion& each : suggestions_for(goal_->goal())) suggestion_->addItem(display_text(each.title));
  suggestion_->addItem(tr("Another model or method"));
}

void NewProjectForm::take_suggestion() {
  const std::vector<ModelSuggestion> all = suggestions_for(goal_->goal());
  if (suggestion_->currentIndex() >= std::ssize(all)) {
    suggestion_note_->set(tr("Choose them under Advanced."));
    more_->setChecked(true);
    return scroll_into_view(source_);
  }
  const ModelSuggestion& chosen = all.at(suggestion_->currentIndex());
  source_->choose(static_cast<int>(chosen.source));
  show_text(*hub_name_, chosen.source == ModelSource::hub ? QString::fromStdString(chosen.model) : QString());
  choose_key(*preset_, chosen.model);
  show_source();
  choose_key(*method_, chosen.method);
  mark_suggestion();
}

// The controls under Advanced hold the choice, and the list of suggestions follows them.
void NewProjectForm::mark_suggestion() {
  const ProjectForm form = read_form();
  const std::vector<ModelSuggestion> all = suggestions_for(goal_->goal());
  const auto found = std::ranges::find_if(all, [&](const ModelSuggestion& each) {
    return each.source == form.source && each.model == form.model && each.method == form.method;
  });
  suggestion_->setCurrentIndex(static_cast<int>(found - all.begin()));
  suggestion_note_->set(found == all.end() ? tr("Choose them under Advanced.") : display_text(found->note));
}

void NewProjectForm::add_data(const Path& path) {
  if (std::ranges::count(data_, path) == 0) data_.push_back(path);
  show_data();
}

void NewProjectForm::show_data() {
  for (size_t index = 0; index < std::min(data_.size(), listed_paths); ++index) {
    data_rows_.get_or_create(data_[index].string(), data_[index], [this, path = data_[index]] {
      add_files_->setFocus();
      std::erase(data_, path);
      show_data();
    });
  }
  // Thousands of files may be chosen at once, so one row stands for those beyond the first few.
  if (data_.size() > listed_paths) {
    const QString rest = tr("and %1 more").arg(Wording::number(static_cast<int64_t>(data_.size() - listed_paths)));
    data_rows_.get_or_create(rest.toStdString(), Path(rest.toStdString()), [this] {
      add_files_->setFocus();
      data_.resize(listed_paths);
      show_data();
    });
  }
  data_rows_.remove_unused();
  read_options_box_->setHidden(data_.empty());
}

void NewProjectForm::show_source() {
  const int chosen = source_->chosen();
  for (int index = 0; index < std::ssize(source_boxes_); ++index) source_boxes_[index]->setVisible(index == chosen);
  const auto source = static_cast<ModelSource>(chosen);
  fine_tuning_->setHidden(source == ModelSource::preset);
  std::vector<Choice> methods;
  for (const MethodChoice& method : method_choices(source))
    methods.push_back({QString::fromStdString(method.key), QString::fromStdString(method.summary)});
  set_choices(*method_, std::move(methods));
  problems_and_controls_.at(FormSection::model).second =
      std::array<QWidget*, 3>{preset_, hub_name_, model_folder_}.at(chosen);
  mark_suggestion();
}

void NewProjectForm::refresh() {
  const HostView& hosted = host_.view();
  const std::optional<ProjectForm> unfinished = std::exchange(restored_, true) ? std::nullopt : hosted.unfinished;
  if (unfinished) {
    fill(*unfinished);
    unfinished_->set_message(
        tr("Creating this project was interrupted. Check and start it again, and it continues where it stopped."),
        Tone::accent);
  }
  std::vector<Choice> recent_projects;
  recent_projects.reserve(hosted.recent_projects.size());
  for (const Path& folder : hosted.recent_projects) {
    recent_projects.push_back(
        {QString::fromStdString(folder.string()),
         tr("%1, in %2").arg(Wording::path(folder.filename()), Wording::path(folder.parent_path()))});
  }
  recent_projects_box_->setHidden(recent_projects.empty());
  set_choices(*recent_projects_, std::move(recent_projects));
  for (const auto& [part, places] : problems_and_controls_)
    places.first->set_problem(
        part == FormSection::model
            ? explained(host_.wizard().problem(part), tr("Lullwork could not get that model from Hugging Face. Check "
                                                         "its name and your connection, or start from the tiny model."))
            : Problem{host_.wizard().problem(part), {}});
}

void NewProjectForm::focus_problem() {
  for (const auto& [part, places] : problems_and_controls_) {
    if (!isVisible() || host_.wizard().problem(part).isEmpty()) continue;
    if (part == FormSection::options || part == FormSection::model) more_->setChecked(true);
    if (places.second != nullptr) places.second->setFocus();
    scroll_into_view(places.first);
  }
}

}  // namespace lullwork
