// This file defines the window's colours, text styles and icons, for the dark and the light theme.
#pragma once

#include <QColor>
#include <QFont>
#include <QIcon>

#include "ui/model/conditions.h"

namespace lullwork {

struct Colours {
  QColor sidebar;
  QColor window;
  QColor card;
  // This colour fills buttons and the tracks of progress bars.
  QColor raised;
  QColor border;
  // This colour outlines text fields and switches.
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
// The system theme stands for the one in use.
const Colours& colours_of(Theme theme);
QColor colour_of(StatusLevel level);
// Blends two colours. A `share` of 0 gives the first colour, and 1 gives the second.
QColor mixed(const QColor& first, const QColor& second, float share);

// Installs Lullwork's style in the application. Call it before creating a widget. Later calls do nothing.
void install_theme();
// Switches to a theme. The system theme keeps following the desktop's setting.
void choose_theme(Theme theme);

enum class TextStyle : uint8_t { caption, body, strong, heading, figure, title, code };
QFont font_of(TextStyle type);

// Paints the icon of this name from resources/icons.
void paint_icon(QPainter& painter, const QString& name, const QRectF& area, const QColor& colour);
QString icon_of(StatusLevel level);
void paint_logo(QPainter& painter, const QRectF& area);
// If a status is given, the icon carries a badge for it.
QIcon application_icon(std::optional<StatusLevel> level = {});

}  // namespace lullwork
