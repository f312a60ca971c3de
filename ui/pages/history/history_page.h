// The History page lists every unit that this PC took, with its outcome, reason and receipt.
#pragma once

#include "ui/pages/page.h"

class QTableView;

namespace lullwork {

class HistoryModel;

class HistoryPage : public Page {
  Q_OBJECT

 public:
  explicit HistoryPage(VolunteerModel& model);

 private:
  void refresh() override;
  void resizeEvent(QResizeEvent* event) override;
  void set_up_table();
  void read_projects();
  void apply_filter();
  void show_progress();
  void show_detail();

  HistoryModel* rows_;
  QTableView* table_;
  std::vector<Choice> joined_;
  QLineEdit* search_ = make_field("history_search", tr("Search the history"), tr("Search"));
  QComboBox* project_ = make_choice("history_project", tr("Project"));
  QComboBox* outcome_ = make_choice("history_outcome", tr("Outcome"));
  QPushButton* export_ = make_button("export_csv", tr("Export CSV…"));
  Label* count_ = named(new Label({}, TextStyle::body, Tone::muted), "history_count");
  EmptyState* empty_ = new EmptyState("history_empty", "history");
  Card* detail_ = nullptr;
  Label* detail_title_ = named(new Label({}, TextStyle::strong), "unit_title");
  Label* detail_text_ = named(Label::paragraph({}, Tone::muted), "unit_detail");
  QPushButton* receipt_ = make_button("copy_receipt", tr("Copy receipt"));
};

}  // namespace lullwork
