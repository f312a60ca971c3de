#include "ui/widgets/fields.h"

namespace lullwork {

QWidget* captioned(QWidget* control, const QString& help, QWidget* beside) {
  QBoxLayout* const line = row({{control, 1}});
  if (beside != nullptr) line->addWidget(beside);
  QBoxLayout* const layout = stack({new Label(control->accessibleName()), line}, 4);
  if (!help.isEmpty()) layout->addWidget(Label::paragraph(help, Tone::muted, TextStyle::caption));
  layout->addStretch();
  control->setAccessibleDescription(help);
  return as_widget(layout);
}

QWidget* link_behind_buttons(QLineEdit* link, QPushButton* copy) {
  QPushButton* const show = make_button("show_" + link->objectName(), Card::tr("Show the link"), Emphasis::quiet);
  QWidget* const box = as_widget(stack({row({copy, show, LayoutItem::spacer()}), link}));
  show->setCheckable(true);
  link->setReadOnly(true);
  link->hide();
  QObject::connect(show, &QPushButton::toggled, link, &QWidget::setVisible);
  return box;
}

QDoubleSpinBox* make_number(const QString& name, const QString& accessible_name, double max,
                            const QString& zero_means) {
  auto* const box = named(new QDoubleSpinBox(), name, accessible_name);
  box->setDecimals(0);
  box->setRange(0, max);
  box->setSpecialValueText(zero_means);
  box->setGroupSeparatorShown(true);
  box->setMinimumWidth(110);
  ignore_wheel_without_focus(*box);
  return box;
}

QDoubleSpinBox* make_port(const QString& name, const QString& accessible_name, const QString& zero_means) {
  QDoubleSpinBox* const box = make_number(name, accessible_name, 65535, zero_means);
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

}  // namespace lullwork
