#include "ui/pages/host/fields.h"

#include <QCoreApplication>
#include <QScrollArea>
#include <QTimer>

namespace lullwork {

QWidget* captioned(QWidget* control, const QString& help, QWidget* beside) {
  QBoxLayout* const line = row({{control, 1}});
  if (beside != nullptr) line->addWidget(beside);
  QBoxLayout* const layout = stack({new Label(control->accessibleName()), line}, 4);
  if (!help.isEmpty()) layout->addWidget(Label::paragraph(help, Tone::muted, Type::caption));
  layout->addStretch();
  control->setAccessibleDescription(help);
  return boxed(layout);
}

QBoxLayout* heading(const QString& title, const QString& text) {
  return stack({new Label(title, Type::heading), Label::paragraph(text, Tone::muted)}, 2);
}

QDoubleSpinBox* make_number(const QString& name, const QString& spoken, double most, const QString& zero_means) {
  auto* const box = named(new QDoubleSpinBox(), name, spoken);
  box->setDecimals(0);
  box->setRange(0, most);
  box->setSpecialValueText(zero_means);
  box->setGroupSeparatorShown(true);
  box->setMinimumWidth(110);
  ignore_wheel_without_focus(*box);
  return box;
}

QDoubleSpinBox* make_port(const QString& name, const QString& spoken, const QString& zero_means) {
  QDoubleSpinBox* const box = make_number(name, spoken, 65535, zero_means);
  box->setGroupSeparatorShown(false);
  return box;
}

int64_t whole_number(const QDoubleSpinBox& box) { return qRound64(box.value()); }

std::string typed_text(const QLineEdit& field) { return field.text().trimmed().toStdString(); }

void show_text(QLineEdit& field, const QString& text) {
  if (field.text() == text) return;
  field.setText(text);
  field.setCursorPosition(0);
}

OptionRow::OptionRow(const QString& name, const std::vector<Choice>& options, Emphasis emphasis) {
  QBoxLayout* const buttons = row({}, 4);
  for (const Choice& option : options) {
    QPushButton* const button = make_button(name + '_' + option.key, option.text, emphasis);
    button->setCheckable(true);
    group_->addButton(button, buttons->count());
    buttons->addWidget(button);
  }
  setLayout(buttons);
  setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
  choose(0);
}

void bring_into_view(QWidget* widget) {
  QTimer::singleShot(0, widget, [widget] {
    for (QWidget* above = widget->parentWidget(); above != nullptr; above = above->parentWidget()) {
      // Each layout asks the one above it only once it has been laid out itself.
      QCoreApplication::sendPostedEvents(above, QEvent::LayoutRequest);
      if (auto* const page = qobject_cast<QScrollArea*>(above)) page->ensureWidgetVisible(widget, 0, 4 * gap);
    }
  });
}

}  // namespace lullwork
