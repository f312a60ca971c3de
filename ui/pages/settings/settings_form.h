// A SettingsForm holds cards of settings. Each control is bound to a part of the Preferences, and saves it at once.
#pragma once

#include "ui/model/volunteer_model.h"
#include "ui/widgets/cards.h"

namespace lullwork {

// A Binding says how a control reads its value from the Preferences and writes it back.
template <class Value>
struct Binding {
  std::function<Value(const Preferences&)> get;
  std::function<void(Preferences&, const Value&)> set;
};

template <class Value, class Member>
Binding<Value> bind_to(Member Preferences::* member) {
  return {[member](const Preferences& from) { return static_cast<Value>(from.*member); },
          [member](Preferences& to, const Value& value) { to.*member = static_cast<Member>(value); }};
}

struct Caption {
  // This is the control's object name.
  QString name;
  QString title;
  QString help;
};

struct NumberRange {
  double min = 0;
  double max = 0;
  int decimals = 0;
  QString unit;
  // This text is shown in place of the minimum.
  QString min_text;
  double step = 1;
};

class SettingsForm : public QWidget {
  Q_OBJECT

 public:
  explicit SettingsForm(VolunteerModel& model);
  void refresh();

  // Starts a new card, which receives all rows that are added from now on.
  void begin_card(const QString& title);
  // These two return the label that shows the help text.
  Label* add_row(const Caption& caption, LayoutItem control);
  Label* add_switch(const Caption& caption, const Binding<bool>& binding);
  void add_number(const Caption& caption, const NumberRange& range, const Binding<double>& binding);
  QLineEdit* add_text(const Caption& caption, const QString& placeholder, const Binding<std::string>& binding,
                      QWidget* beside = nullptr);
  // A button's object name joins the caption's name and its key, as in "theme_dark". The value is an index in
  // `options`.
  void add_options(const Caption& caption, const std::vector<Choice>& options, const Binding<int>& binding);
  void add_schedule(const Caption& caption);
  void on_refresh(const std::function<void(const VolunteerView&)>& show) { updates_.push_back(show); }

 private:
  // Calls `show` whenever the setting changes, and returns the function that changes it.
  template <class Value>
  std::function<void(const Value&)> bind(const Binding<Value>& binding, const std::function<void(const Value&)>& show);

  VolunteerModel& model_;
  QBoxLayout* cards_ = stack({}, gap);
  Card* card_ = nullptr;
  std::vector<std::function<void(const VolunteerView&)>> updates_;
};

}  // namespace lullwork
