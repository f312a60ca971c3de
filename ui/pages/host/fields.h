// The captioned fields, numbers and rows of options from which the Host page's cards are made.
#pragma once

#include <QButtonGroup>
#include <QDoubleSpinBox>

#include "ui/widgets/cards.h"

namespace lullwork {

// The control under its accessible name, and perhaps a button beside it.
QWidget* captioned(QWidget* control, const QString& help = {}, QWidget* beside = nullptr);
// A card's heading over a sentence on what it is for.
QBoxLayout* heading(const QString& title, const QString& text);

// From zero, which shows as `zero_means`.
QDoubleSpinBox* make_number(const QString& name, const QString& spoken, double most, const QString& zero_means);
QDoubleSpinBox* make_port(const QString& name, const QString& spoken, const QString& zero_means);
int64_t whole_number(const QDoubleSpinBox& box);
std::string typed_text(const QLineEdit& field);
// Shows the text from its start, and leaves a selection alone if nothing differs.
void show_text(QLineEdit& field, const QString& text);

// Buttons of which one is down. They are named "NAME_KEY", and their ids in the group are their places.
class OptionRow : public QWidget {
 public:
  OptionRow(const QString& name, const std::vector<Choice>& options, Emphasis emphasis = Emphasis::normal);

  QButtonGroup* group() const { return group_; }
  int chosen() const { return group_->checkedId(); }
  void choose(int place) const { group_->button(place)->setChecked(true); }

 private:
  QButtonGroup* group_ = new QButtonGroup(this);
};

// Scrolls the page to the widget, once the layout has made room for it.
void bring_into_view(QWidget* widget);

}  // namespace lullwork
