// The volunteer's latest units as a table.
#pragma once

#include <QAbstractTableModel>

#include "core/volunteer/history.h"

namespace lullwork {

class HistoryModel : public QAbstractTableModel {
  Q_OBJECT

 public:
  enum Column : uint8_t { started, project, round, unit, tokens, outcome, reason, column_count };

  explicit HistoryModel(const Path& home);

  void reload();
  int64_t earned_tokens() const { return earned_tokens_; }
  std::optional<std::string> last_link() const { return history_.last_link(); }

  int rowCount(const QModelIndex& parent) const override;
  int columnCount(const QModelIndex& parent) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 private:
  History history_;
  std::vector<HistoryEntry> entries_;
  int64_t earned_tokens_ = 0;
};

}  // namespace lullwork
