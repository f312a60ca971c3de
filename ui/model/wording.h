// Puts numbers, states and strangers' text into the form in which the window shows them.
#pragma once

#include <QCoreApplication>

#include "core/volunteer/volunteer_view.h"

namespace lullwork {

// What the volunteer is doing, at the coarseness of a colour.
enum class Mood : uint8_t { working, resting, paused, troubled };

Mood mood_of(const VolunteerView& view);

// Whether the big button would resume. It answers a click before the volunteer has.
bool is_paused(const VolunteerView& view);

// Whether Volunteer::work_now() would lift any project's hold.
bool can_start_now(const VolunteerView& view);

// Without control characters, or marks that turn the text around it.
QString shown(const std::string& text);
// On one line, with an ellipsis in place of the rest.
QString shortened(const QString& text, qsizetype most);
// A tooltip takes anything that looks like HTML for HTML.
QString as_tooltip(const QString& text);
// For the desktop's tray and notifications, of which some read markup and some show its escapes.
QString without_markup(QString text);

class Wording {
  Q_DECLARE_TR_FUNCTIONS(Wording)

 public:
  static QString absent() { return QString(QChar(0x2014)); }
  static QString number(int64_t value);
  static QString decimal(double value, int digits);
  // 1234567 -> "1.23M"
  static QString rounded(double value);
  static QString size(int64_t bytes);
  static QString duration(double seconds);
  static QString path(const Path& path);
  static QString name_of(const ProjectView& project);
  static QString headline(const VolunteerView& view);
  // Names each project that trains even while the PC is in use because the user started it. Empty if there is none.
  static QString started_projects(const VolunteerView& view);
  static QString outcome(const std::string& outcome);
};

}  // namespace lullwork
