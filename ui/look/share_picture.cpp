#include "ui/look/share_picture.h"

#include <QCoreApplication>
#include <QPainter>

#include "ui/look/style.h"
#include "ui/look/theme.h"

namespace lullwork {

QImage draw_share_picture(const SharedFigures& figures) {
  constexpr int margin = 72;
  const Colours& set = colours_of(Theme::dark);
  QImage picture(1200, 630, QImage::Format_RGB32);
  QPainter painter(&picture);
  painter.setRenderHint(QPainter::Antialiasing);
  QLinearGradient ground(0, 0, picture.width(), picture.height());
  ground.setColorAt(0, mixed(set.card, set.accent, 0.25F));
  ground.setColorAt(1, set.sidebar);
  painter.fillRect(picture.rect(), ground);
  const auto write = [&](const QRect& area, const QString& text, int pixels, TextStyle style, const QColor& colour) {
    QFont font = font_of(style);
    font.setPixelSize(pixels);
    // A long text shrinks a little before it is cut.
    while (font.pixelSize() > pixels * 2 / 3 && QFontMetrics(font).horizontalAdvance(text) > area.width())
      font.setPixelSize(font.pixelSize() - 1);
    painter.setFont(font);
    painter.setPen(colour);
    painter.drawText(area, Qt::AlignVCenter, painter.fontMetrics().elidedText(text, Qt::ElideRight, area.width()));
  };
  const int width = picture.width() - (2 * margin);
  paint_logo(painter, {margin, 56, 64, 64});
  write({margin + 80, 56, 400, 64}, "Lullwork", 36, TextStyle::title, set.text);
  write({margin, 170, width, 84}, figures.title, 60, TextStyle::title, set.text);
  write({margin, 254, width, 48}, figures.subtitle, 30, TextStyle::body, set.muted);
  constexpr int tiles = 3;
  const int tile_width = (width - ((tiles - 1) * 24)) / tiles;
  for (int i = 0; i < std::min<int64_t>(tiles, std::ssize(figures.figures)); ++i) {
    const QRect tile(margin + (i * (tile_width + 24)), 370, tile_width, 188);
    paint_rounded(painter, tile, 24, set.card, set.border);
    write(tile.adjusted(32, 28, -24, -76), figures.figures[i].first, 60, TextStyle::title, set.moon);
    write(tile.adjusted(32, 112, -24, -32), figures.figures[i].second, 26, TextStyle::body, set.muted);
  }
  return picture;
}

}  // namespace lullwork
