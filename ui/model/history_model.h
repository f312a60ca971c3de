// This table model shows the volunteer's history. It loads one page of rows at a time, off the window's thread.
#pragma once

#include <QAbstractTableModel>

#include "ui/model/volunteer_model.h"

namespace lullwork {

class HistoryModel : public QAbstractTableModel {
  Q_OBJECT

 public:
  enum Column : uint8_t { started, project, unit, device, tokens, time, outcome, reason, column_count };
  static constexpr int64_t page_rows = 200;

  HistoryModel(VolunteerModel& volunteer, QObject* parent);

  void set_filter(const HistoryFilter& filter);
  const HistoryFilter& filter() const { return filter_; }
  // Loads the entries that are new, and keeps the selection and the rows that are already loaded.
  void load_pending();

  const HistoryEntry& entry(int row) const { return rows_.at(row); }
  bool loading() const { return loading_; }
  const QString& failure() const { return failure_; }
  // Returns how many rows match the filter. The count arrives after the first page of rows.
  std::optional<int64_t> total() const { return total_; }

  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
  bool canFetchMore(const QModelIndex& parent) const override;
  void fetchMore(const QModelIndex& parent) override;

 signals:
  void progressed();

 private:
  using Entries = std::vector<HistoryEntry>;

  template <class Read, class Done>
  void read(const Read& reading, Done done);
  void read_newest();
  void merge_newest(const Entries& newest);
  void append(const Entries& older);

  VolunteerModel& volunteer_;
  HistoryFilter filter_;
  std::deque<HistoryEntry> rows_;
  std::optional<int64_t> total_;
  QString failure_;
  bool loading_ = true;
  bool more_ = false;
  // Only one read runs at a time, so that fast typing builds no queue.
  bool reading_ = false;
  bool filter_changed_ = false;
  bool more_wanted_ = false;
  int64_t revision_ = -1;
};

}  // namespace lullwork
