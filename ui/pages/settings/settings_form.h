// Cards of settings, in which each control is tied to its part of the Preferences. There is no Apply button.
#pragma once

#include "ui/model/volunteer_model.h"
#include "ui/widgets/cards.h"

namespace lullwork {

// How a control reads its value from the settings and writes it back.
template <class Value>
struct Tie {
  std::function<Value(const Preferences&)> get;
  std::function<void(Preferences&, const Value&)> set;
};

template <class Value, class Member>
Tie<Value> tie_to(Member Preferences::* member) {
  return {[member](const Preferences& from) { return static_cast<Value>(from.*member); },
          [member](Preferences& to, const Value& value) { to.*member = static_cast<Member>(value); }};
}

struct Caption {
  // The control's object name.
  QString name;
  QString title;
  QString help;
};

struct NumberRange {
  double least = 0;
  double most = 0;
  int decimals = 0;
  QString unit;
  // Shown in place of the least value.
  QString least_means;
  double step = 1;
};

class SettingsForm : public QWidget {
  Q_OBJECT

 public:
  explicit SettingsForm(VolunteerModel& model);
  void refresh();

  // What is added from now on goes into this card.
  void begin_card(const QString& title);
  // Returns the label of the help.
  Label* add_row(const Caption& caption, Part control);
  void add_switch(const Caption& caption, const Tie<bool>& tie);
  void add_number(const Caption& caption, const NumberRange& range, const Tie<double>& tie);
  QLineEdit* add_text(const Caption& caption, const QString& placeholder, const Tie<std::string>& tie);
  // The buttons are named after the caption and their keys: "theme_dark". The value is a place in `options`.
  void add_options(const Caption& caption, const std::vector<Choice>& options, const Tie<int>& tie);
  void add_schedule(const Caption& caption);
  void on_refresh(const std::function<void(const VolunteerView&)>& show) { updates_.push_back(show); }

 private:
  // Calls `show` whenever the setting changes, and returns the function that changes it.
  template <class Value>
  std::function<void(const Value&)> bind(const Tie<Value>& tie, const std::function<void(const Value&)>& show);

  VolunteerModel& model_;
  QBoxLayout* cards_ = stack({}, gap);
  Card* card_ = nullptr;
  std::vector<std::function<void(const VolunteerView&)>> updates_;
};

}  // namespace lullwork
