#include "ui/history_model.h"

#include <QDateTime>
#include <QLocale>

#include "core/volunteer/home.h"

namespace lullwork {
namespace {

constexpr int64_t max_rows = 500;

QVariant alignment_of(int column) {
  const bool numeric = column == HistoryModel::round || column == HistoryModel::unit || column == HistoryModel::tokens;
  return static_cast<int>((numeric ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter);
}

}  // namespace

HistoryModel::HistoryModel(const Path& home) : history_(Home(home).history_file()) { reload(); }

void HistoryModel::reload() {
  std::vector<HistoryEntry> latest = history_.entries(max_rows);
  earned_tokens_ = history_.earned_tokens();
  beginResetModel();
  entries_ = std::move(latest);
  endResetModel();
}

int HistoryModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(entries_.size());
}

int HistoryModel::columnCount(const QModelIndex& parent) const { return parent.isValid() ? 0 : column_count; }

QVariant HistoryModel::data(const QModelIndex& index, int role) const {
  if (role == Qt::TextAlignmentRole) return alignment_of(index.column());
  if (role != Qt::DisplayRole) return {};
  const HistoryEntry& entry = entries_.at(index.row());
  const QLocale locale;
  switch (index.column()) {
    case started:
      return locale.toString(QDateTime::fromSecsSinceEpoch(entry.started), QLocale::ShortFormat);
    case project:
      return QString::fromStdString(entry.project_name);
    case round:
      return QString::number(entry.round);
    case unit:
      return QString::number(entry.unit);
    case tokens:
      return locale.toString(entry.tokens);
    case outcome:
      return QString::fromStdString(entry.outcome);
    default:
      return QString::fromStdString(entry.reason);
  }
}

QVariant HistoryModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (role == Qt::TextAlignmentRole) return alignment_of(section);
  if (role != Qt::DisplayRole || orientation != Qt::Horizontal) return {};
  return QStringList{tr("Started"), tr("Project"), tr("Round"), tr("Unit"), tr("Tokens"), tr("Outcome"), tr("Note")}
      .value(section);
}

}  // namespace lullwork
