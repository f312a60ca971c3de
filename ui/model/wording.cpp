#include "ui/model/wording.h"

#include <QLocale>
#include <QStringList>
#include <algorithm>
#include <cmath>

#include "core/base/text/text.h"

namespace lullwork {
namespace {

struct PauseSummary {
  StatusLevel level;
  QString headline;
};

PauseSummary summary_of(PauseReason reason) {
  switch (reason) {
    case PauseReason::paused:
      return {StatusLevel::paused, Wording::tr("Paused")};
    case PauseReason::game:
      return {StatusLevel::idle, Wording::tr("Paused for another app")};
    case PauseReason::too_hot:
      return {StatusLevel::idle, Wording::tr("Cooling down")};
    case PauseReason::no_project:
      return {StatusLevel::idle, Wording::tr("Nothing to train")};
    case PauseReason::unusable:
    case PauseReason::switched_off:
      return {StatusLevel::idle, Wording::tr("No device in use")};
    case PauseReason::driver_gone:
    case PauseReason::disk_full:
      return {StatusLevel::error, Wording::tr("Needs attention")};
    case PauseReason::battery:
    case PauseReason::metered:
    case PauseReason::data_cap:
      return {StatusLevel::idle, Wording::tr("On hold")};
    case PauseReason::none:
    case PauseReason::schedule:
    case PauseReason::idleness_unknown:
    case PauseReason::in_use:
      break;
  }
  return {StatusLevel::idle, Wording::tr("Waiting for idle time")};
}

}  // namespace

StatusLevel status_level_of(const VolunteerView& view) {
  if (view.activity == Activity::stuck) return StatusLevel::error;
  return view.activity == Activity::paused ? summary_of(view.pause_reason).level : StatusLevel::working;
}

bool is_paused(const VolunteerView& view) { return view.preferences.pause != Pause::none; }

bool can_start_now(const VolunteerView& view) {
  return std::ranges::any_of(
      view.projects, [](const ProjectView& project) { return is_waiting_for_idle(project.donation.pause_reason); });
}

QString display_text(const std::string& text) {
  return QString::fromStdString(printable(text)).removeIf([](QChar letter) {
    const char16_t code = letter.unicode();
    return (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  });
}

QString elided(const QString& text, qsizetype max_length) {
  QString line = text.simplified();
  if (line.size() <= max_length) return line;
  line.truncate(line[max_length - 1].isLowSurrogate() ? max_length - 2 : max_length - 1);
  return line + QChar(0x2026);
}

QString as_tooltip(const QString& text) { return "<p>" + elided(text, 600).toHtmlEscaped() + "</p>"; }

QString without_markup(QString text) {
  return text.replace('<', QChar(0x2039)).replace('>', QChar(0x203a)).replace('&', QChar(0xff06));
}

QString Wording::number(int64_t value) { return QLocale().toString(static_cast<qlonglong>(value)); }

QString Wording::decimal(double value, int digits) { return QLocale().toString(value, 'f', digits); }

QString Wording::rounded(double value) {
  const auto three_digits = [](double part) { return QLocale().toString(part, 'g', 3); };
  if (value >= 999.5e9) return tr("%1T", "trillions").arg(three_digits(value / 1e12));
  if (value >= 999.5e6) return tr("%1B", "billions").arg(three_digits(value / 1e9));
  if (value >= 999.5e3) return tr("%1M", "millions").arg(three_digits(value / 1e6));
  if (value >= 1e4) return tr("%1k", "thousands").arg(three_digits(value / 1e3));
  return value >= 100 ? decimal(value, 0) : three_digits(value);
}

QString Wording::size(int64_t bytes) {
  if (bytes < 1000) return tr("%1 B", "bytes").arg(bytes);
  return QLocale().formattedDataSize(bytes, 1, QLocale::DataSizeSIFormat);
}

QString Wording::duration(double seconds) {
  const int64_t whole = std::llround(std::clamp(seconds, 0.0, 1e12));
  if (seconds > 0 && seconds < 9.5) return tr("%1 s").arg(decimal(std::max(seconds, 0.1), 1));
  if (whole < 60) return tr("%1 s").arg(whole);
  if (whole < 600) return tr("%1 min %2 s").arg(whole / 60).arg(whole % 60);
  if (whole < 3600) return tr("%1 min").arg(whole / 60);
  if (whole < 360'000) return tr("%1 h %2 min").arg(whole / 3600).arg(whole / 60 % 60);
  return tr("%1 h").arg(number(whole / 3600));
}

QString Wording::fact_line(const QStringList& facts) { return facts.join("  ·  "); }

QString Wording::rounds_done(const ProjectStatus& status) {
  return tr("%1 of %2 rounds done").arg(number(status.round), number(status.rounds));
}

QString Wording::path(const Path& path) { return display_text(path.string()); }

QString Wording::name_of(const ProjectView& project) {
  const std::string& name = project.status ? project.status->name : project.joined.name;
  return display_text(name.empty() ? project.joined.invite.origin : name);
}

QString Wording::headline(const VolunteerView& view) {
  if (!view.ready) return tr("Checking this PC");
  switch (view.activity) {
    case Activity::training:
      return tr("Training");
    case Activity::uploading:
      return tr("Uploading");
    case Activity::downloading:
      return tr("Downloading");
    case Activity::measuring:
      return tr("Warming up");
    case Activity::waiting:
      return tr("Waiting for work");
    case Activity::connecting:
      return tr("Connecting");
    case Activity::stuck:
      return tr("Needs attention");
    case Activity::paused:
      break;
  }
  return summary_of(view.pause_reason).headline;
}

QString Wording::started_projects(const VolunteerView& view) {
  QStringList sentences;
  for (const ProjectView& project : view.projects) {
    const std::optional<int64_t> minutes = project.donation.started_minutes_left;
    if (!minutes) continue;
    sentences << tr("%1 may train even while you use the PC, for another %2 min.")
                     .arg(elided(name_of(project), 40), number(*minutes));
  }
  return sentences.join(' ');
}

QString Wording::outcome(UnitOutcome outcome) {
  switch (outcome) {
    case UnitOutcome::training:
      return tr("Training");
    case UnitOutcome::uploading:
      return tr("Uploading");
    case UnitOutcome::accepted:
      return tr("Accepted");
    case UnitOutcome::pending:
      return tr("Pending");
    case UnitOutcome::rejected:
      return tr("Rejected");
    case UnitOutcome::returned:
      return tr("Handed back");
    case UnitOutcome::interrupted:
      return tr("Interrupted");
    case UnitOutcome::failed:
      return tr("Failed");
    case UnitOutcome::unknown:
      break;
  }
  return tr("Unknown");
}

}  // namespace lullwork
