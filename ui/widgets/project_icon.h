// A ProjectIcon shows a project's picture, or else the first letter of its name on a colour of its own.
#pragma once

#include <QImage>
#include <QWidget>
#include <string>

#include "core/base/files/files.h"

namespace lullwork {

// Reads a picture in any format that Qt knows, and returns it as the bytes of a small square PNG file. Throws an Error
// that names the cause.
std::string icon_from_file(const Path& file);

class ProjectIcon : public QWidget {
 public:
  explicit ProjectIcon(int side);
  // The bytes are untrusted, and may be empty.
  void show_project(const QString& name, const std::string& png);
  bool has_picture() const { return !picture_.isNull(); }

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  void decode();

  bool is_decoded_ = false;
  QString name_;
  std::string png_;
  QImage picture_;
};

}  // namespace lullwork
