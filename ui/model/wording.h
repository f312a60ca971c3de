// These functions format numbers, states and untrusted text for display in the window.
#pragma once

#include <QCoreApplication>
#include <QStringList>

#include "core/volunteer/volunteer_view.h"

namespace lullwork {

// This is the volunteer's state, reduced to what a colour and an icon can show.
enum class StatusLevel : uint8_t { working, idle, paused, error };

StatusLevel status_level_of(const VolunteerView& view);

// Returns true if the user has paused. It reads the setting, so it follows a click before the volunteer has reacted.
bool is_paused(const VolunteerView& view);

// Returns true if Volunteer::work_now() would let any waiting project train.
bool can_start_now(const VolunteerView& view);

// Converts untrusted text for display. It drops control characters, and the marks that change the direction of text.
QString display_text(const std::string& text);
// Puts the text on one line of at most `max_length` characters, which ends in an ellipsis if it was cut.
QString elided(const QString& text, qsizetype max_length);
// Escapes text for a tooltip, which would otherwise render anything that looks like HTML.
QString as_tooltip(const QString& text);
// Replaces markup characters with lookalikes. Some trays and notification services render markup, and others show its
// escapes, so escaping would not do.
QString without_markup(QString text);

class Wording {
  Q_DECLARE_TR_FUNCTIONS(Wording)

 public:
  static QString absent() { return QString(QChar(0x2014)); }
  static QString number(int64_t value);
  static QString decimal(double value, int digits);
  // Rounds to three digits. For example, 1234567 gives "1.23M".
  static QString rounded(double value);
  static QString size(int64_t bytes);
  static QString duration(double seconds);
  // Joins short facts into one line, with dots between them.
  static QString fact_line(const QStringList& facts);
  static QString rounds_done(const ProjectStatus& status);
  static QString path(const Path& path);
  static QString name_of(const ProjectView& project);
  static QString headline(const VolunteerView& view);
  // Returns a sentence for each project that the user has started by hand, and that therefore trains while the PC is in
  // use.
  static QString started_projects(const VolunteerView& view);
  static QString outcome(UnitOutcome outcome);
};

}  // namespace lullwork
