#include "ui/widgets/project_icon.h"

#include <QBuffer>
#include <QCoreApplication>
#include <QImageReader>
#include <QPainter>
#include <QPainterPath>
#include <numeric>

#include "core/base/error.h"
#include "core/protocol/icon.h"
#include "ui/look/theme.h"

namespace lullwork {

std::string icon_from_file(const Path& file) {
  // Even noise of this size stays under the limit of bytes.
  constexpr int side = 120;
  QImageReader reader(QString::fromStdString(file.string()));
  reader.setDecideFormatFromContent(true);
  reader.setAutoTransform(true);
  const QImage picture = reader.read();
  if (picture.isNull()) {
    throw Error(
        QCoreApplication::translate("ProjectIcon", "Lullwork cannot read %1 as a picture. Save it as a PNG file.")
            .arg(Wording::path(file.filename()))
            .toStdString());
  }
  const QImage scaled = picture.scaled(side, side, Qt::KeepAspectRatioByExpanding, Qt::SmoothTransformation);
  // Drawing it anew leaves out the file's metadata, which may say where a photo was taken.
  QImage icon(side, side, QImage::Format_ARGB32);
  icon.fill(Qt::transparent);
  QPainter(&icon).drawImage((side - scaled.width()) / 2, (side - scaled.height()) / 2, scaled);
  QBuffer bytes;
  icon.save(&bytes, "png");
  return bytes.data().toStdString();
}

ProjectIcon::ProjectIcon(int side) {
  setObjectName("project_icon");
  setFixedSize(side, side);
}

void ProjectIcon::show_project(const QString& name, const std::string& png) {
  if (name == name_ && png == png_) return;
  name_ = name;
  png_ = png;
  picture_ = {};
  is_decoded_ = false;
  update();
}

// Decoding waits until the icon is drawn, so that a page of many cards opens quickly.
void ProjectIcon::decode() {
  is_decoded_ = true;
  try {
    require_icon(png_);
  } catch (const Error&) {
    return;
  }
  picture_ = QImage::fromData(QByteArrayView(png_), "png");
  if (has_picture()) picture_ = picture_.scaled(size() * 2, Qt::KeepAspectRatioByExpanding, Qt::SmoothTransformation);
}

void ProjectIcon::paintEvent(QPaintEvent* /*event*/) {
  if (!is_decoded_) decode();
  QPainter painter(this);
  painter.setRenderHints(QPainter::Antialiasing | QPainter::SmoothPixmapTransform);
  QPainterPath outline;
  outline.addRoundedRect(rect(), width() / 4.0, width() / 4.0);
  if (has_picture()) {
    QBrush brush(picture_);
    brush.setTransform(QTransform::fromScale(0.5, 0.5));
    return painter.fillPath(outline, brush);
  }
  const QList<uint> letters = name_.toUpper().toUcs4();
  const uint hue = std::accumulate(letters.begin(), letters.end(), 0U,
                                   [](uint sum, uint letter) { return ((sum * 31) + letter) % 360; });
  painter.fillPath(outline, QColor::fromHsl(static_cast<int>(hue), 110, 90));
  const auto initial = std::ranges::find_if(letters, [](char32_t letter) { return QChar::isLetterOrNumber(letter); });
  if (initial == letters.end()) return;
  QFont font = font_of(TextStyle::title);
  font.setPixelSize(height() / 2);
  painter.setFont(font);
  painter.setPen(Qt::white);
  const char32_t letter = *initial;
  painter.drawText(rect(), Qt::AlignCenter, QString::fromUcs4(&letter, 1));
}

}  // namespace lullwork
