// This card shows one GPU or the CPU, with its readings, its current unit and its switch.
#pragma once

#include "ui/model/volunteer_model.h"
#include "ui/widgets/cards.h"

namespace lullwork {

class DeviceCard : public Card {
  Q_OBJECT

 public:
  DeviceCard(VolunteerModel& model, const DeviceInfo& device);
  void show_device(const DeviceView& device);

 private:
  void show_unit(const DeviceView& device);

  VolunteerModel& model_;
  Label* name_ = named(new Label({}, TextStyle::heading), "device_name");
  QCheckBox* switch_ = make_switch("device_switch", {});
  // These are the setting and its effect as last seen. The effect follows a moment later, and the switch must not
  // flicker in between.
  std::optional<bool> wanted_;
  std::optional<bool> enabled_;
  QWidget* work_ = nullptr;
  Label* off_ = new Label(tr("Switched off"), TextStyle::body, Tone::muted);
  StatTile* load_ = new StatTile("load", tr("Load"));
  StatTile* temperature_ = new StatTile("temperature", tr("Temperature"));
  StatTile* power_ = new StatTile("power", tr("Power"));
  StatTile* speed_ = new StatTile("speed", tr("Tokens a second"));
  Label* notes_ = named(Label::paragraph({}, Tone::muted, TextStyle::caption), "device_notes");
  QProgressBar* progress_ = make_bar("unit_progress", tr("The unit's progress"));
  Label* doing_ = named(Label::paragraph({}, Tone::muted), "unit_text");
  Label* left_ = named(new Label({}, TextStyle::body, Tone::muted), "time_left");
};

}  // namespace lullwork
