#include "ui/widgets/controls.h"

#include <QEvent>

#include "ui/model/wording.h"

namespace lullwork {
namespace {

constexpr int bar_steps = 1000;

class WheelGuard : public QObject {
 public:
  using QObject::QObject;

  bool eventFilter(QObject* control, QEvent* event) override {
    if (event->type() != QEvent::Wheel || static_cast<QWidget*>(control)->hasFocus()) return false;
    event->ignore();
    return true;
  }
};

}  // namespace

QPushButton* make_button(const QString& name, const QString& text, Emphasis emphasis) {
  auto* const button = named(new QPushButton(text), name);
  // This lets Enter press the button too.
  button->setAutoDefault(true);
  button->setCursor(Qt::PointingHandCursor);
  button->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
  set_emphasis(*button, emphasis);
  return button;
}

void set_emphasis(QPushButton& button, Emphasis emphasis) {
  if (button.property(emphasis_property).toInt() == static_cast<int>(emphasis)) return;
  button.setProperty(emphasis_property, static_cast<int>(emphasis));
  button.update();
}

QCheckBox* make_switch(const QString& name, const QString& accessible_name) {
  auto* const box = named(new QCheckBox(), name, accessible_name);
  box->setCursor(Qt::PointingHandCursor);
  box->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
  return box;
}

QLineEdit* make_field(const QString& name, const QString& accessible_name, const QString& placeholder) {
  auto* const field = named(new QLineEdit(), name, accessible_name);
  field->setPlaceholderText(placeholder);
  return field;
}

QComboBox* make_choice(const QString& name, const QString& accessible_name) {
  auto* const box = named(new QComboBox(), name, accessible_name);
  box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  box->setMinimumContentsLength(8);
  ignore_wheel_without_focus(*box);
  return box;
}

QProgressBar* make_bar(const QString& name, const QString& accessible_name) {
  auto* const bar = named(new QProgressBar(), name, accessible_name);
  bar->setRange(0, bar_steps);
  bar->setValue(0);
  bar->setTextVisible(false);
  bar->setFixedHeight(6);
  return bar;
}

void set_progress(QProgressBar& bar, double share) {
  bar.setValue(share > 0 ? qRound(std::min(share, 1.0) * bar_steps) : 0);
}

void set_progress(QProgressBar& bar, int64_t done, int64_t total) {
  set_progress(bar, static_cast<double>(done) / std::max(1.0, static_cast<double>(total)));
}

void set_choices(QComboBox& box, std::vector<Choice> choices) {
  for (Choice& choice : choices) choice.text = elided(choice.text, 60);
  std::vector<Choice> present;
  present.reserve(box.count());
  for (int row = 0; row < box.count(); ++row) present.push_back({box.itemData(row).toString(), box.itemText(row)});
  if (present == choices) return;
  const QVariant key = box.currentData();
  box.clear();
  for (const Choice& choice : choices) box.addItem(choice.text, choice.key);
  box.setCurrentIndex(std::max(0, box.findData(key)));
}

std::string chosen_key(const QComboBox& box) { return box.currentData().toString().toStdString(); }

void ignore_wheel_without_focus(QWidget& control) {
  control.setFocusPolicy(Qt::StrongFocus);
  control.installEventFilter(new WheelGuard(&control));
}

}  // namespace lullwork
