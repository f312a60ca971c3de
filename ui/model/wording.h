// These functions format numbers and untrusted text for display in the window.
#pragma once

#include <QCoreApplication>
#include <QStringList>

#include "core/volunteer/volunteer_view.h"

namespace lullwork {

// Converts untrusted text for display. It drops control characters, and the marks that change the direction of text.
QString display_text(const std::string& text);
// Converts what a model has written. The random bytes of an untrained model become dots.
QString readable_sample(const std::string& sample);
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
  // Writes an estimate, such as "about 3 hours".
  static QString rough_duration(double seconds);
  // Writes a day that is given in the form "2026-12-25".
  static QString day(const std::string& day);
  static QString tokens(int64_t count);
  // Joins short facts into one line, with dots between them.
  static QString fact_line(const QStringList& facts);
  static QString rounds_done(const ProjectStatus& status);
  // This is empty until rounds have been timed, and unless the project is training.
  static QString time_left(const ProjectStatus& status);
  static QString about_tokens();
  static QString path(const Path& path);
  static QString name_of(const ProjectView& project);
  // Returns a sentence for each project that the user has started by hand, and that therefore trains while the PC is in
  // use.
  static QString started_projects(const VolunteerView& view);
  static QString outcome(UnitOutcome outcome);
};

}  // namespace lullwork
