#include "ui/model/wording.h"

#include <QLocale>
#include <QStringList>
#include <algorithm>
#include <cmath>

#include "core/base/text/text.h"

namespace lullwork {

Mood mood_of(const VolunteerView& view) {
  if (view.activity == Activity::stuck) return Mood::troubled;
  if (view.activity != Activity::held) return Mood::working;
  switch (view.hold) {
    case PauseReason::paused:
      return Mood::paused;
    case PauseReason::driver_gone:
    case PauseReason::disk_full:
      return Mood::troubled;
    default:
      return Mood::resting;
  }
}

bool is_paused(const VolunteerView& view) { return view.preferences.pause != Pause::none; }

bool can_start_now(const VolunteerView& view) {
  return std::ranges::any_of(view.projects,
                             [](const ProjectView& project) { return is_wait_for_lull(project.donation.hold); });
}

QString shown(const std::string& text) {
  return QString::fromStdString(printable(text)).removeIf([](QChar letter) {
    const char16_t code = letter.unicode();
    return (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  });
}

QString shortened(const QString& text, qsizetype most) {
  QString line = text.simplified();
  if (line.size() <= most) return line;
  line.truncate(line[most - 1].isLowSurrogate() ? most - 2 : most - 1);
  return line + QChar(0x2026);
}

QString as_tooltip(const QString& text) { return "<p>" + shortened(text, 600).toHtmlEscaped() + "</p>"; }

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

QString Wording::path(const Path& path) { return shown(path.string()); }

QString Wording::name_of(const ProjectView& project) {
  const std::string& name = project.status ? project.status->name : project.joined.name;
  return shown(name.empty() ? project.joined.invite.origin : name);
}

QString Wording::headline(const VolunteerView& view) {
  if (!view.ready) return tr("Looking at this PC");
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
      return tr("Waiting for a unit");
    case Activity::connecting:
      return tr("Connecting");
    case Activity::stuck:
      return tr("Needs attention");
    case Activity::held:
      break;
  }
  switch (view.hold) {
    case PauseReason::paused:
      return tr("Paused");
    case PauseReason::game:
      return tr("Out of your way");
    case PauseReason::too_hot:
      return tr("Cooling down");
    case PauseReason::no_project:
      return tr("Nothing to train");
    case PauseReason::unusable:
    case PauseReason::switched_off:
      return tr("No device at work");
    default:
      return mood_of(view) == Mood::troubled ? tr("Needs attention") : tr("Waiting for a lull");
  }
}

QString Wording::started_projects(const VolunteerView& view) {
  QStringList sentences;
  for (const ProjectView& project : view.projects) {
    const std::optional<int64_t> minutes = project.donation.started_minutes_left;
    if (!minutes) continue;
    sentences << tr("%1 may train even while you use the PC, for another %2 min.")
                     .arg(shortened(name_of(project), 40), number(*minutes));
  }
  return sentences.join(' ');
}

QString Wording::outcome(const std::string& outcome) {
  if (outcome == outcome::training) return tr("Training");
  if (outcome == outcome::uploading) return tr("Uploading");
  if (outcome == outcome::accepted) return tr("Accepted");
  if (outcome == outcome::pending) return tr("Pending");
  if (outcome == outcome::rejected) return tr("Rejected");
  if (outcome == outcome::returned) return tr("Handed back");
  if (outcome == outcome::interrupted) return tr("Interrupted");
  if (outcome == outcome::failed) return tr("Failed");
  return shown(outcome);
}

}  // namespace lullwork
