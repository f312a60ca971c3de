#include "ui/model/wording.h"

#include <QDate>
#include <QLocale>
#include <QStringList>
#include <algorithm>
#include <cmath>

#include "core/base/text/text.h"

namespace lullwork {

QString display_text(const std::string& text) {
  return QString::fromStdString(printable(text)).removeIf([](QChar letter) {
    const char16_t code = letter.unicode();
    return (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  });
}

// To draw random bytes, Qt would search every font on the PC and keep each one loaded.
QString readable_sample(const std::string& sample) {
  QString text = display_text(sample);
  if (text.count(QChar::ReplacementCharacter) * 20 < text.size()) return text;
  std::ranges::replace_if(text, [](QChar letter) { return letter.unicode() > '~'; }, QChar(0xb7));
  return text;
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
  if (value >= 999.5) return tr("%1k", "thousands").arg(three_digits(value / 1e3));
  return three_digits(value);
}

QString Wording::size(int64_t bytes) {
  if (bytes < 1000) return tr("%1 B", "bytes").arg(bytes);
  const int digits = static_cast<int>(std::log10(static_cast<double>(bytes))) % 3;
  return QLocale().formattedDataSize(bytes, digits == 2 ? 0 : 1, QLocale::DataSizeSIFormat);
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

QString Wording::rough_duration(double seconds) {
  const auto count = [&](double unit) { return number(std::llround(std::min(seconds, 1e12) / unit)); };
  if (seconds < 90) return tr("about a minute");
  if (seconds < 5400) return tr("about %1 minutes").arg(count(60));
  return seconds < 48 * 3600 ? tr("about %1 hours").arg(count(3600)) : tr("about %1 days").arg(count(86'400));
}

QString Wording::day(const std::string& day) {
  return QLocale().toString(QDate::fromString(QString::fromStdString(day), Qt::ISODate),
                            tr("d MMM yyyy", "a date format"));
}

QString Wording::tokens(int64_t count) {
  return tr("%1 tokens").arg(count < 1'000'000 ? number(count) : rounded(static_cast<double>(count)));
}

QString Wording::about_tokens() {
  return tr("A token is a word or a piece of one. It measures text, and is not money.");
}

QString Wording::time_left(const ProjectStatus& status) {
  if (status.state != ProjectState::training || !status.costs.round_measured) return {};
  return tr("Ends in %1").arg(rough_duration(status.seconds_left()));
}

QString Wording::fact_line(const QStringList& facts) { return facts.join("  ·  "); }

QString Wording::rounds_done(const ProjectStatus& status) {
  return tr("%1 of %2 rounds done").arg(number(status.round), number(status.rounds));
}

QString Wording::path(const Path& path) { return display_text(path.string()); }

QString Wording::name_of(const ProjectView& project) {
  const std::string& name = project.status ? project.status->name : project.joined.name;
  return name.empty() ? tr("New project") : display_text(name);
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
      return tr("Being checked");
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
