// This function draws the picture with which a volunteer shows others what they have done.
#pragma once

#include <QImage>
#include <QString>
#include <vector>

namespace lullwork {

struct SharedFigures {
  QString title;
  QString subtitle;
  // Each figure has a value and a caption. Up to three are drawn.
  std::vector<std::pair<QString, QString>> figures;
};

// The picture has the size that chat programs and social networks preview, and looks the same in both themes.
QImage draw_share_picture(const SharedFigures& figures);

}  // namespace lullwork
