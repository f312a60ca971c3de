// This form asks for a new project's goal, data, model and name. It also offers to open an existing project.
#pragma once

#include "ui/model/host/host_model.h"
#include "ui/widgets/fields.h"

namespace lullwork {

class DataRow;
class GoalCard;

class NewProjectForm : public QWidget {
  Q_OBJECT

 public:
  explicit NewProjectForm(HostModel& host);
  void refresh();
  void clear();

 private:
  Card* opening_card();
  Card* data_card();
  Card* model_card();
  QBoxLayout* model_controls();
  Card* about_card();
  Card* options_card();
  QPushButton* folder_chooser(QLineEdit* field);
  ProjectForm read_form() const;
  void fill(const ProjectForm& form);
  void add_data(const Path& path);
  void show_data();
  void show_source();
  void offer_suggestions();
  void take_suggestion();
  void mark_suggestion();
  void focus_problem();

  HostModel& host_;
  bool restored_ = false;
  std::vector<Path> data_;
  std::map<FormSection, std::pair<Notice*, QWidget*>> problems_and_controls_;

  GoalCard* goal_;
  Label* data_advice_ = Label::paragraph({}, Tone::muted);
  QComboBox* suggestion_ = make_choice("suggestion", tr("Start from"));
  Label* suggestion_note_ = named(Label::paragraph({}, Tone::muted, TextStyle::caption), "suggestion_note");
  QComboBox* length_ = make_choice("length", tr("Train for"));
  QComboBox* recent_projects_ = make_choice("earlier", tr("Projects that you have hosted"));
  QWidget* recent_projects_box_ = nullptr;
  Notice* unfinished_ = new Notice("unfinished");
  KeyedWidgets<DataRow> data_rows_{stack({}, 0)};
  QPushButton* add_files_ = make_button("add_files", tr("Add files…"));
  QLineEdit* fields_ = make_field("data_fields", tr("Fields"), tr("Automatic"));
  QLineEdit* encoding_ = make_field("data_encoding", tr("Encoding"), tr("Automatic"));
  // This widget holds `fields_` and `encoding_`, and is hidden while there is no data.
  QWidget* read_options_box_ = nullptr;

  SegmentedControl* source_ = new SegmentedControl(
      "source", {{"preset", tr("From scratch")}, {"hub", tr("From Hugging Face")}, {"folder", tr("From a folder")}});
  QComboBox* preset_ = make_choice("preset", tr("Size"));
  QLineEdit* hub_name_ = make_field("hub_name", tr("Name on Hugging Face"), "HuggingFaceTB/SmolLM2-135M-Instruct");
  QLineEdit* model_folder_ = make_field("model_folder", tr("The model's folder"));
  // These boxes are in the order of ModelSource.
  std::vector<QWidget*> source_boxes_;
  QComboBox* method_ = make_choice("method", tr("Method"));
  QComboBox* chat_template_ = make_choice("chat_template", tr("Chat template"));
  QWidget* fine_tuning_ = nullptr;

  QLineEdit* name_ = make_field("new_name", tr("Name"));
  QLineEdit* owner_ = make_field("new_owner", tr("Run by"), tr("Optional"));
  QLineEdit* licence_ = make_field("new_licence", tr("The model's licence"), tr("Optional"));
  QLineEdit* description_ = make_field("new_description", tr("Description"), tr("Optional"));

  QPushButton* more_ = make_button("more_options", tr("Advanced"), Emphasis::quiet);
  QDoubleSpinBox* tokens_ = make_number("tokens", tr("Tokens to train on"), max_project_tokens, tr("Automatic"));
  QDoubleSpinBox* volunteers_ = make_number("crowd", tr("Expected volunteers"), 1024, tr("Automatic"));
  QDoubleSpinBox* uplink_ = make_number("uplink", tr("Your upload speed"), 1e6, tr("Not known"));
  QDoubleSpinBox* port_ = make_port("new_port", tr("Port"), tr("Any free port"));
  QLineEdit* parent_ = make_field("parent_folder", tr("Keep the project in"));
};

}  // namespace lullwork
