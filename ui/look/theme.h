// The colours, type sizes and icons of the window, by night and by day.
#pragma once

#include <QColor>
#include <QFont>
#include <QIcon>

#include "ui/model/wording.h"

namespace lullwork {

struct Colours {
  QColor sidebar;
  QColor window;
  QColor card;
  // Buttons and the tracks of bars.
  QColor raised;
  QColor border;
  // The outline of what can be typed in or switched.
  QColor outline;
  QColor text;
  QColor muted;
  QColor accent;
  QColor on_accent;
  QColor moon;
  QColor good;
  QColor bad;
};

const Colours& colours();
QColor colour_of(Mood mood);
// `share` of the second colour in the first.
QColor mixed(const QColor& first, const QColor& second, float share);

// Gives the application Lullwork's style, once. Call it before making a widget.
void install_look();
// Takes Preferences::theme. "system" goes on following the desktop.
void choose_theme(const std::string& theme);

enum class Type : uint8_t { caption, body, strong, heading, figure, title, code };
QFont font_of(Type type);

// One of resources/icons.
void paint_icon(QPainter& painter, const QString& name, const QRectF& area, const QColor& colour);
QString icon_of(Mood mood);
void paint_logo(QPainter& painter, const QRectF& area);
// With a mood, it wears a badge.
QIcon application_icon(std::optional<Mood> mood = {});

}  // namespace lullwork
