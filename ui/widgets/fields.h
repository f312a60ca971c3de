// These functions make the captioned fields and number boxes of the window's forms.
#pragma once

#include <QDoubleSpinBox>

#include "ui/widgets/cards.h"
#include "ui/widgets/segmented_control.h"

namespace lullwork {

// Puts the control under a caption, which is its accessible name. `beside` is an optional button next to it.
QWidget* captioned(QWidget* control, const QString& help = {}, QWidget* beside = nullptr);

// Makes a row with the button that copies a link, and one that shows the link's field. The second button's object name
// is the field's with "show_" in front.
QWidget* link_behind_buttons(QLineEdit* link, QPushButton* copy);

// Makes a box for a whole number from 0 to `max`. Zero is shown as `zero_means`.
QDoubleSpinBox* make_number(const QString& name, const QString& accessible_name, double max, const QString& zero_means);
QDoubleSpinBox* make_port(const QString& name, const QString& accessible_name, const QString& zero_means);
int64_t whole_number(const QDoubleSpinBox& box);
std::string typed_text(const QLineEdit& field);
// Sets the text and scrolls to its start. If the text is unchanged, the selection is left alone.
void show_text(QLineEdit& field, const QString& text);

}  // namespace lullwork
