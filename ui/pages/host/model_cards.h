// These cards export the hosted project's model, extend or end its training, and close the project.
#pragma once

#include "ui/model/host/host_model.h"
#include "ui/model/volunteer_model.h"
#include "ui/widgets/fields.h"

namespace lullwork {

class ModelCards : public QWidget {
  Q_OBJECT

 public:
  ModelCards(VolunteerModel& model, HostModel& host);
  void refresh();

 private:
  void export_model();
  void offer_types();
  void extend();
  void finish();
  void close_project();

  HostModel& host_;
  // These formats are in the order of the items of `format_`.
  std::vector<ExportFormat> formats_;
  QComboBox* format_ = make_choice("export_format", tr("Format"));
  QComboBox* type_ = make_choice("export_type", tr("Precision"));
  QDoubleSpinBox* round_ = make_number("export_round", tr("After round"), 0, tr("The best"));
  Notice* exporting_ = new Notice("exporting", tr("Cancel"));
  Notice* exported_ = new Notice("exported");
  QPushButton* save_ = make_button("export_model", tr("Export…"), Emphasis::primary);
  QPushButton* try_ = make_button("try_model", tr("Try it"), Emphasis::primary);
  QPushButton* open_folder_ = make_button("open_export_folder", tr("Open folder"));
  QDoubleSpinBox* more_tokens_ = make_number("more_tokens", tr("More text, in tokens"), max_project_tokens, {});
  QPushButton* finish_ = make_button("finish", tr("End it now…"));
  Notice* extending_problem_ = new Notice("extending_problem");
};

}  // namespace lullwork
