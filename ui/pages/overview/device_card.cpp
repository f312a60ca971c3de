#include "ui/pages/overview/device_card.h"

#include "core/base/text/text.h"

namespace lullwork {

DeviceCard::DeviceCard(VolunteerModel& model, const DeviceInfo& device) : model_(model) {
  setObjectName("device_" + QString::fromStdString(device.key()));
  body().setSpacing(8);
  body().setContentsMargins(20, 14, 20, 14);
  left_->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Preferred);
  QBoxLayout* const unit = stack({progress_, row({{doing_, 1}, left_})}, 8);
  if (device.is(CardKind::integrated)) off_->set(tr("Integrated, switched off"));
  if (device.gpu) {
    work_ = as_widget(stack({new Columns(96, {load_, temperature_, power_, speed_}, 6), unit}, 8));
  } else {
    // A CPU has none of these readings.
    QWidget* const unread = as_widget(row({load_, temperature_, power_}));
    work_ = as_widget(row({{speed_, 1}, {stack({LayoutItem::spacer(), unit}, 0), 3}, unread}));
    unread->hide();
  }
  add({row({{name_, 1}, off_, switch_}), work_, notes_, LayoutItem::spacer()});
  connect(switch_, &QCheckBox::clicked, this, [this, device](bool on) { model_.use_device(device, on); });
}

void DeviceCard::show_device(const DeviceView& device) {
  name_->set(display_text(device.info.name));
  const bool chosen_by_flag = model_.overrides().names_device();
  switch_->setAccessibleName(tr("Use %1").arg(name_->text()));
  const bool wanted = model_.view().preferences.uses(device.info);
  const bool enabled = device.enabled && device.info.usable();
  if (std::exchange(wanted_, wanted) != wanted && !chosen_by_flag) switch_->setChecked(wanted);
  if (std::exchange(enabled_, enabled) != enabled) switch_->setChecked(enabled);
  switch_->setEnabled(device.info.usable() && !chosen_by_flag);
  switch_->setToolTip(chosen_by_flag ? tr("The --device option has chosen the device for this run.") : QString());

  // The CPU and an integrated GPU are seldom wanted beside a graphics card, so each takes one line until it is on.
  const bool collapsed = !device.info.is(CardKind::discrete) && device.info.usable() && !device.enabled;
  work_->setHidden(collapsed);
  off_->setVisible(collapsed);
  notes_->set_or_hide(collapsed ? QString() : display_text(joined(device.notes, " ")));

  const GpuReading& reading = device.reading;
  load_->set(reading.load_percent ? tr("%1%").arg(*reading.load_percent) : QString());
  temperature_->set(reading.celsius ? tr("%1 °C").arg(*reading.celsius) : QString());
  if (reading.watts) {
    power_->set(tr("%1 W").arg(Wording::decimal(*reading.watts, 0)));
  } else {
    power_->set(reading.power_percent ? tr("%1%").arg(*reading.power_percent) : QString());
  }
  speed_->set(device.work.tokens_per_second ? Wording::rounded(*device.work.tokens_per_second) : QString());
  show_unit(device);
}

void DeviceCard::show_unit(const DeviceView& device) {
  const std::optional<UnitProgress>& unit = device.work.unit;
  set_progress(*progress_, unit ? unit->done : 0);
  if (!unit || device.work.activity != Activity::training) {
    doing_->set(device.work.activity == Activity::stuck ? tr("The work has stopped.")
                                                        : display_text(device.work.sentence));
    left_->hide();
    return;
  }
  doing_->set(tr("Training on %1 of text").arg(Wording::tokens(unit->tokens)));
  left_->set_or_hide(unit->seconds_left ? tr("%1 left").arg(Wording::duration(*unit->seconds_left)) : QString());
}

}  // namespace lullwork
