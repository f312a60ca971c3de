// What all pages share: they scroll, and they follow the model only while somebody can see them.
#pragma once

#include <QScrollArea>

#include "ui/model/volunteer_model.h"
#include "ui/widgets/cards.h"

namespace lullwork {

class Page : public QScrollArea {
  Q_OBJECT

 public:
  explicit Page(VolunteerModel& model, int widest = 1180);

  // Offers to join what the text invites to. Only the pages that can join do anything.
  virtual void open_invite(const QString& /*text*/) {}

 signals:
  // By its name in the catalogue.
  void page_wanted(const QString& name);

 protected:
  virtual void refresh() = 0;

  VolunteerModel& model() const { return model_; }
  const VolunteerView& view() const { return model_.view(); }
  void add(std::initializer_list<Part> parts) const { add_parts(*body_, parts); }
  void showEvent(QShowEvent* event) override;

 private:
  VolunteerModel& model_;
  QBoxLayout* body_ = stack({}, gap);
};

// The joined projects, for a list to choose from.
std::vector<Choice> project_choices(const VolunteerView& view);

}  // namespace lullwork
