#include "ui/model/history_model.h"

#include <QDateTime>

#include "ui/model/wording.h"

namespace lullwork {
namespace {

QString cell_text(const HistoryEntry& entry, int column) {
  switch (static_cast<HistoryModel::Column>(column)) {
    case HistoryModel::started:
      return QDateTime::fromSecsSinceEpoch(entry.started)
          .toString(HistoryModel::tr("yyyy-MM-dd HH:mm", "a date format"));
    case HistoryModel::project:
      return elided(display_text(entry.project_name), 200);
    case HistoryModel::unit:
      return Wording::number(entry.unit);
    case HistoryModel::device:
      return display_text(entry.device);
    case HistoryModel::tokens:
      return Wording::number(entry.tokens);
    case HistoryModel::time:
      return entry.seconds > 0 ? Wording::duration(entry.seconds) : Wording::absent();
    case HistoryModel::outcome:
      return Wording::outcome(entry.outcome);
    case HistoryModel::reason:
      return elided(display_text(entry.reason), 600);
    case HistoryModel::column_count:
      break;
  }
  return {};
}

QVariant alignment_of(int column) {
  const bool number = column == HistoryModel::unit || column == HistoryModel::tokens || column == HistoryModel::time;
  return QVariant::fromValue((number ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter);
}

}  // namespace

HistoryModel::HistoryModel(VolunteerModel& volunteer, QObject* parent)
    : QAbstractTableModel(parent), volunteer_(volunteer) {}

template <class Read, class Done>
void HistoryModel::read(const Read& reading, Done done) {
  if (!volunteer_.running()) return;
  reading_ = true;
  volunteer_.read_history(
      this, reading,
      [this, done](const auto& result) {
        reading_ = false;
        failure_.clear();
        if (!filter_changed_) done(result);
        load_pending();
        emit progressed();
      },
      [this](const QString& cause) {
        reading_ = loading_ = more_ = false;
        failure_ = cause;
        emit progressed();
      });
}

void HistoryModel::set_filter(const HistoryFilter& filter) {
  filter_ = filter;
  filter_changed_ = true;
  load_pending();
}

void HistoryModel::load_pending() {
  if (reading_ || !volunteer_.running()) return;
  if (std::exchange(more_wanted_, false) && more_ && !filter_changed_ && !rows_.empty()) {
    read([filter = filter_,
          before = rows_.back().id](const History& from) { return from.entries(filter, page_rows, before); },
         [this](const Entries& older) { append(older); });
  } else if (filter_changed_ || revision_ != volunteer_.view().history_revision) {
    read_newest();
  }
}

void HistoryModel::read_newest() {
  revision_ = volunteer_.view().history_revision;
  loading_ = std::exchange(filter_changed_, false) || loading_;
  read([filter = filter_](const History& from) { return from.entries(filter, page_rows); },
       [this](const Entries& newest) {
         merge_newest(newest);
         read([filter = filter_](const History& from) { return from.count(filter); },
              [this](int64_t count) { total_ = count; });
       });
}

void HistoryModel::merge_newest(const Entries& newest) {
  const bool whole_page = std::ssize(newest) == page_rows;
  // If the new page has no row in common with the loaded rows, there may be a gap between them.
  if (std::exchange(loading_, false) || rows_.empty() || (whole_page && newest.back().id > rows_.front().id)) {
    beginResetModel();
    rows_.assign(newest.begin(), newest.end());
    more_ = whole_page;
    total_.reset();
    endResetModel();
    return;
  }
  int row = 0;
  const auto remove_above = [&](int64_t id) {
    while (row < rowCount() && rows_[row].id > id) {
      beginRemoveRows({}, row, row);
      rows_.erase(rows_.begin() + row);
      endRemoveRows();
    }
  };
  for (const HistoryEntry& each : newest) {
    remove_above(each.id);
    if (row < rowCount() && rows_[row].id == each.id) {
      rows_[row] = each;
    } else {
      beginInsertRows({}, row, row);
      rows_.insert(rows_.begin() + row, each);
      endInsertRows();
    }
    ++row;
  }
  if (!whole_page) remove_above(INT64_MIN);
  if (row > 0) emit dataChanged(index(0, 0), index(row - 1, column_count - 1));
}

void HistoryModel::append(const Entries& older) {
  more_ = std::ssize(older) == page_rows;
  if (older.empty()) return;
  beginInsertRows({}, rowCount(), rowCount() + static_cast<int>(older.size()) - 1);
  rows_.insert(rows_.end(), older.begin(), older.end());
  endInsertRows();
}

bool HistoryModel::canFetchMore(const QModelIndex& parent) const { return !parent.isValid() && more_; }

void HistoryModel::fetchMore(const QModelIndex& /*parent*/) {
  more_wanted_ = true;
  load_pending();
}

int HistoryModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(rows_.size());
}

int HistoryModel::columnCount(const QModelIndex& parent) const { return parent.isValid() ? 0 : column_count; }

QVariant HistoryModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const int column = index.column();
  if (role == Qt::DisplayRole) return cell_text(entry(index.row()), column);
  if (role == Qt::TextAlignmentRole) return alignment_of(column);
  if (role == Qt::ToolTipRole && (column == project || column == device || column == reason)) {
    const QString text = cell_text(entry(index.row()), column);
    if (!text.isEmpty()) return as_tooltip(text);
  }
  return {};
}

QVariant HistoryModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal) return {};
  if (role == Qt::TextAlignmentRole) return alignment_of(section);
  if (role != Qt::DisplayRole) return {};
  return QStringList{tr("Started"), tr("Project"), tr("Unit"),    tr("Device"),
                     tr("Tokens"),  tr("Time"),    tr("Outcome"), tr("Reason")}
      .value(section);
}

}  // namespace lullwork
