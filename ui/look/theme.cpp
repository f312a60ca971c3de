#include "ui/look/theme.h"

#include <QApplication>
#include <QFile>
#include <QFontDatabase>
#include <QOperatingSystemVersion>
#include <QPainter>
#include <QStyleHints>
#include <QSvgRenderer>
#include <QToolTip>

#include "ui/look/style.h"

namespace lullwork {
namespace {

constexpr Colours dark_colours = {.sidebar = {0x0c, 0x0e, 0x18},
                                  .window = {0x12, 0x14, 0x21},
                                  .card = {0x1b, 0x1e, 0x30},
                                  .raised = {0x2b, 0x2f, 0x49},
                                  .border = {0x29, 0x2d, 0x45},
                                  .outline = {0x66, 0x6c, 0x91},
                                  .text = {0xec, 0xee, 0xfb},
                                  .muted = {0xa3, 0xa9, 0xc7},
                                  .accent = {0xa3, 0x9f, 0xff},
                                  .on_accent = {0x13, 0x11, 0x33},
                                  .moon = {0xff, 0xd2, 0x7a},
                                  .good = {0x62, 0xd9, 0xa7},
                                  .bad = {0xff, 0x92, 0x99}};

constexpr Colours light_colours = {.sidebar = {0xe9, 0xea, 0xf6},
                                   .window = {0xf4, 0xf5, 0xfb},
                                   .card = {0xff, 0xff, 0xff},
                                   .raised = {0xe3, 0xe5, 0xf3},
                                   .border = {0xdc, 0xde, 0xee},
                                   .outline = {0x8a, 0x8f, 0xad},
                                   .text = {0x19, 0x1b, 0x30},
                                   .muted = {0x56, 0x5c, 0x7c},
                                   .accent = {0x50, 0x46, 0xd4},
                                   .on_accent = {0xff, 0xff, 0xff},
                                   .moon = {0xb8, 0x6a, 0x00},
                                   .good = {0x0c, 0x75, 0x4e},
                                   .bad = {0xb9, 0x27, 0x3a}};

const Colours* current = nullptr;
Theme chosen_theme = Theme::system;

QPalette palette_of(const Colours& set) {
  QPalette palette(set.raised, set.window);
  for (const auto role :
       {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText, QPalette::HighlightedText}) {
    palette.setColor(role, set.text);
    palette.setColor(QPalette::Disabled, role, set.outline);
  }
  palette.setColor(QPalette::Base, set.card);
  palette.setColor(QPalette::AlternateBase, set.window);
  palette.setColor(QPalette::ToolTipBase, set.card);
  palette.setColor(QPalette::Highlight, mixed(set.card, set.accent, 0.28F));
  palette.setColor(QPalette::Accent, set.accent);
  // Labels take their colours from these four roles, so they follow a change of theme without being told.
  palette.setColor(QPalette::PlaceholderText, set.muted);
  palette.setColor(QPalette::Link, set.accent);
  palette.setColor(QPalette::LinkVisited, set.good);
  palette.setColor(QPalette::BrightText, set.bad);
  return palette;
}

bool wants_light_colours() {
  switch (chosen_theme) {
    case Theme::light:
      return true;
    case Theme::dark:
      return false;
    case Theme::system:
      break;
  }
  return QApplication::styleHints()->colorScheme() == Qt::ColorScheme::Light;
}

void apply_theme() {
  const Colours* const wanted = wants_light_colours() ? &light_colours : &dark_colours;
  if (std::exchange(current, wanted) == wanted) return;
  QApplication::setPalette(palette_of(*wanted));
  QToolTip::setPalette(palette_of(*wanted));
}

QByteArray resource(const QString& name) {
  QFile file(":/" + name + ".svg");
  return file.open(QFile::ReadOnly) ? file.readAll() : QByteArray();
}

QColor colour_among(const Colours& set, StatusLevel level) {
  return std::array{set.good, set.accent, set.moon, set.bad}.at(static_cast<size_t>(level));
}

}  // namespace

const Colours& colours() { return current == nullptr ? dark_colours : *current; }

const Colours& colours_of(Theme theme) {
  if (theme == Theme::system) return colours();
  return theme == Theme::dark ? dark_colours : light_colours;
}

QColor colour_of(StatusLevel level) { return colour_among(colours(), level); }

QColor mixed(const QColor& first, const QColor& second, float share) {
  return QColor::fromRgbF(std::lerp(first.redF(), second.redF(), share),
                          std::lerp(first.greenF(), second.greenF(), share),
                          std::lerp(first.blueF(), second.blueF(), share));
}

void install_theme() {
  if (current != nullptr) return;
  QApplication::setStyle(make_style());
  QFont font = QApplication::font();
  font.setPointSizeF(std::max(font.pointSizeF(), 10.0));
  QApplication::setFont(font);
  QApplication::setWindowIcon(application_icon());
  QObject::connect(QApplication::styleHints(), &QStyleHints::colorSchemeChanged, qApp, apply_theme);
  apply_theme();
}

void choose_theme(Theme theme) {
  const bool on_windows = QOperatingSystemVersion::currentType() == QOperatingSystemVersion::Windows;
  if (std::exchange(chosen_theme, theme) != theme && on_windows) {
    // Windows draws the title bar in this scheme.
    const Qt::ColorScheme fixed = theme == Theme::dark ? Qt::ColorScheme::Dark : Qt::ColorScheme::Light;
    QApplication::styleHints()->setColorScheme(theme == Theme::system ? Qt::ColorScheme::Unknown : fixed);
  }
  apply_theme();
}

QFont font_of(TextStyle type) {
  QFont font = type == TextStyle::code ? QFontDatabase::systemFont(QFontDatabase::FixedFont) : QApplication::font();
  // Qt names Courier New on Windows, which is thin and looks nothing like the system's own terminals.
  if (font.family() == "Courier New") font.setFamilies({"Consolas", "Courier New"});
  constexpr std::array scale = {0.9, 1.0, 1.0, 1.15, 1.45, 1.8, 0.95};
  font.setPointSizeF(QApplication::font().pointSizeF() * scale.at(static_cast<size_t>(type)));
  if (type >= TextStyle::strong && type <= TextStyle::title) font.setWeight(QFont::DemiBold);
  return font;
}

void paint_icon(QPainter& painter, const QString& name, const QRectF& area, const QColor& colour) {
  painter.save();
  QSvgRenderer(resource("icons/" + name).replace("currentColor", colour.name().toLatin1())).render(&painter, area);
  painter.restore();
}

QString icon_of(StatusLevel level) {
  return std::array{"working", "moon", "pause", "attention"}.at(static_cast<size_t>(level));
}

void paint_logo(QPainter& painter, const QRectF& area) { QSvgRenderer(resource("lullwork")).render(&painter, area); }

QIcon application_icon(std::optional<StatusLevel> level) {
  QIcon icon;
  for (const int side : {22, 32, 48, 64, 128}) {
    QPixmap picture(side, side);
    picture.fill(Qt::transparent);
    QPainter painter(&picture);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.scale(side / 32.0, side / 32.0);
    paint_logo(painter, {0, 0, 32, 32});
    if (level && level != StatusLevel::idle) {
      painter.setPen(QPen(dark_colours.sidebar, 1.5));
      painter.setBrush(colour_among(dark_colours, *level));
      painter.drawEllipse(QRectF(14, 14, 17, 17));
      paint_icon(painter, icon_of(*level), {16, 16, 13, 13}, dark_colours.sidebar);
    }
    painter.end();
    icon.addPixmap(picture);
  }
  return icon;
}

}  // namespace lullwork
