#include "ui/pages/settings/settings_form.h"

#include <QDoubleSpinBox>

#include "ui/pages/settings/schedule_grid.h"
#include "ui/widgets/segmented_control.h"

namespace lullwork {
namespace {

constexpr int text_width = 230;
constexpr int number_width = 150;

// An Explanation is a setting's title with its help text below it.
struct Explanation {
  QLayout* layout = nullptr;
  Label* help = nullptr;
};

Explanation explanation(const Caption& caption) {
  auto* const help = named(Label::paragraph(caption.help, Tone::muted, TextStyle::caption), caption.name + "_help");
  auto* const title = Label::paragraph(caption.title);
  title->setAlignment(Qt::AlignLeading | Qt::AlignVCenter);
  return {stack({title, help}, 1), help};
}

}  // namespace

SettingsForm::SettingsForm(VolunteerModel& model) : model_(model) { setLayout(cards_); }

void SettingsForm::refresh() {
  for (const auto& update_one : updates_) update_one(model_.view());
}

template <class Value>
std::function<void(const Value&)> SettingsForm::bind(const Binding<Value>& binding,
                                                     const std::function<void(const Value&)>& show) {
  // A control is left alone while its setting stays the same, so that a refresh does not undo typing.
  const auto last = std::make_shared<std::optional<Value>>();
  on_refresh([binding, show, last](const VolunteerView& view) {
    const Value now = binding.get(view.preferences);
    if (std::exchange(*last, now) != now) show(now);
  });
  return [this, binding, last](const Value& value) {
    if (*last != value) model_.change([set = binding.set, value](Preferences& to) { set(to, value); });
  };
}

void SettingsForm::begin_card(const QString& title) {
  card_ = new Card({new Label(title, TextStyle::heading)});
  card_->body().setSpacing(gap);
  cards_->addWidget(card_);
}

Label* SettingsForm::add_row(const Caption& caption, LayoutItem control) {
  const auto [layout, help] = explanation(caption);
  card_->body().addLayout(row({{layout, 1}, control}, 20));
  help->set_or_hide(caption.help);
  if (control.widget != nullptr) control.widget->setAccessibleDescription(caption.help);
  return help;
}

Label* SettingsForm::add_switch(const Caption& caption, const Binding<bool>& binding) {
  QCheckBox* const box = make_switch(caption.name, caption.title);
  connect(box, &QCheckBox::clicked, this, bind<bool>(binding, [box](bool on) { box->setChecked(on); }));
  return add_row(caption, box);
}

void SettingsForm::add_number(const Caption& caption, const NumberRange& range, const Binding<double>& binding) {
  auto* const box = named(new QDoubleSpinBox(), caption.name, caption.title);
  box->setDecimals(range.decimals);
  box->setRange(range.min, range.max);
  box->setSingleStep(range.step);
  if (!range.unit.isEmpty()) box->setSuffix(' ' + range.unit);
  box->setSpecialValueText(range.min_text);
  box->setKeyboardTracking(false);
  box->setFixedWidth(number_width);
  ignore_wheel_without_focus(*box);
  connect(box, &QDoubleSpinBox::valueChanged, this, bind<double>(binding, [box](double value) {
            const QSignalBlocker quiet(box);
            box->setValue(value);
          }));
  add_row(caption, box);
}

QLineEdit* SettingsForm::add_text(const Caption& caption, const QString& placeholder,
                                  const Binding<std::string>& binding, QWidget* beside) {
  QLineEdit* const field = make_field(caption.name, caption.title, placeholder);

  const auto change = bind<std::string>(binding, [field](const std::string& text) {
    field->setText(QString::fromStdString(text));
    field->setCursorPosition(0);
  });
  connect(field, &QLineEdit::editingFinished, this, [field, change] { change(field->text().trimmed().toStdString()); });
  field->setAccessibleDescription(caption.help);
  if (beside == nullptr) {
    field->setFixedWidth(text_width);
    add_row(caption, field);
  } else {
    card_->body().addLayout(stack({explanation(caption).layout, row({{field, 1}, beside}, 6)}, 6));
  }
  return field;
}

void SettingsForm::add_options(const Caption& caption, const std::vector<Choice>& options,
                               const Binding<int>& binding) {
  auto* const control = new SegmentedControl(caption.name, options);
  for (QAbstractButton* const button : control->group()->buttons())
    button->setAccessibleName(tr("%1: %2").arg(caption.title, button->text()));
  connect(control->group(), &QButtonGroup::idClicked, this,
          bind<int>(binding, [control](int index) { control->choose(index); }));
  add_row(caption, control);
}

void SettingsForm::add_schedule(const Caption& caption) {
  auto* const grid = new ScheduleGrid();
  auto* const reset = make_button("every_hour", tr("Allow every hour"), Emphasis::quiet);
  const auto change = bind<WeeklySchedule>(bind_to<WeeklySchedule>(&Preferences::schedule),
                                           [grid](const WeeklySchedule& hours) { grid->show_schedule(hours); });
  connect(grid, &ScheduleGrid::edited, this, [grid, change] { change(grid->schedule()); });
  connect(reset, &QPushButton::clicked, this, [change] { change(every_hour()); });
  add_row(caption, reset);
  card_->body().addWidget(grid);
}

}  // namespace lullwork
