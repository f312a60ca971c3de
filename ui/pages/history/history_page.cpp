#include "ui/pages/history/history_page.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QStyledItemDelegate>
#include <QTableView>

#include "ui/model/history_model.h"
#include "ui/widgets/dialogs.h"

namespace lullwork {
namespace {

QColor colour_of_outcome(UnitOutcome outcome) {
  switch (outcome) {
    case UnitOutcome::accepted:
      return colours().good;
    case UnitOutcome::training:
    case UnitOutcome::uploading:
    case UnitOutcome::pending:
      return colours().accent;
    case UnitOutcome::rejected:
    case UnitOutcome::failed:
      return colours().bad;
    case UnitOutcome::returned:
    case UnitOutcome::interrupted:
    case UnitOutcome::unknown:
      break;
  }
  return colours().muted;
}

class OutcomeColours : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
    QStyledItemDelegate::initStyleOption(option, index);
    const UnitOutcome outcome = static_cast<const HistoryModel*>(index.model())->entry(index.row()).outcome;
    option->palette.setColor(QPalette::Text, colour_of_outcome(outcome));
  }
};

}  // namespace

HistoryPage::HistoryPage(VolunteerModel& model)
    : Page(model, 1600),
      rows_(new HistoryModel(model, this)),
      table_(named(new QTableView(), "history_table", tr("Units"))) {
  std::vector<Choice> outcomes = {{"", tr("All outcomes")}};
  for (const UnitOutcome outcome :
       {UnitOutcome::accepted, UnitOutcome::pending, UnitOutcome::rejected, UnitOutcome::returned,
        UnitOutcome::interrupted, UnitOutcome::failed, UnitOutcome::training, UnitOutcome::uploading})
    outcomes.push_back({QString::fromStdString(name_of(outcome)), Wording::outcome(outcome)});
  set_choices(*outcome_, outcomes);
  set_choices(*project_, {{"", tr("All projects")}});
  set_up_table();
  auto* const sheet = new Card({{table_, 1}, {empty_, 1}});
  sheet->body().setContentsMargins(12, 8, 8, 10);
  detail_ = new Card({row({{stack({detail_title_, detail_text_}, 2), 1}, receipt_})});
  detail_->body().setContentsMargins(20, 12, 14, 12);
  add({row({new Label(tr("History"), TextStyle::title), LayoutItem::spacer(), count_, export_}, gap),
       Label::paragraph(
           tr("Each row is a unit, which is one piece of training work. A token is a word or a piece of one."),
           Tone::muted),
       row({{search_, 4}, {project_, 3}, {outcome_, 3}}),
       {sheet, 1},
       detail_});
  show_progress();
  read_projects();

  connect(search_, &QLineEdit::textChanged, this, &HistoryPage::apply_filter);
  for (const QComboBox* const box : {project_, outcome_})
    connect(box, &QComboBox::activated, this, &HistoryPage::apply_filter);
  connect(rows_, &HistoryModel::progressed, this, &HistoryPage::show_progress);
  connect(table_->selectionModel(), &QItemSelectionModel::currentRowChanged, this, &HistoryPage::show_detail);
  connect(export_, &QPushButton::clicked, this, [this, &model] {
    ask_where_to_save(this, tr("Export the history"), "lullwork-history.csv",
                      [this, &model](const Path& file) { model.export_history(rows_->filter(), file); });
  });
  connect(receipt_, &QPushButton::clicked, this, [this, &model] {
    if (!table_->currentIndex().isValid()) return;
    QGuiApplication::clipboard()->setText(QString::fromStdString(rows_->entry(table_->currentIndex().row()).receipt));
    emit model.success_reported(tr("The signed receipt is on the clipboard."));
  });
}

void HistoryPage::set_up_table() {
  table_->setModel(rows_);
  table_->setItemDelegateForColumn(HistoryModel::outcome, new OutcomeColours(this));
  table_->setFrameShape(QFrame::NoFrame);
  table_->setShowGrid(false);
  table_->setWordWrap(false);
  table_->setTabKeyNavigation(false);
  table_->setSelectionBehavior(QAbstractItemView::SelectRows);
  table_->setSelectionMode(QAbstractItemView::SingleSelection);
  table_->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
  table_->verticalHeader()->hide();
  table_->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 14);
  QHeaderView* const header = table_->horizontalHeader();
  header->setFont(font_of(TextStyle::strong));
  header->setHighlightSections(false);
  header->setSectionsClickable(false);
  header->setFixedHeight(fontMetrics().height() + 18);
}

// The widths follow from the font and the available space, because measuring the cells would mean loading them all.
void HistoryPage::resizeEvent(QResizeEvent* event) {
  Page::resizeEvent(event);
  const int digit = fontMetrics().horizontalAdvance('0');
  const int room = std::min(width(), 1600) - 82;
  // The columns that a narrow window hides are shown in the card under the table.
  const bool wide = room > 110 * digit;
  std::array<int, HistoryModel::column_count> widths = {
      18, 0, room > 75 * digit ? 9 : 0, wide ? 15 : 0, 12, wide ? 12 : 0, 14, 0};
  int spare = room;
  for (int& each : widths) spare -= each *= digit;
  widths[HistoryModel::reason] = wide ? spare / 2 : 0;
  widths[HistoryModel::project] = std::max(10 * digit, spare - widths[HistoryModel::reason]);
  for (int column = 0; column < HistoryModel::column_count; ++column) {
    table_->setColumnHidden(column, widths.at(column) == 0);
    table_->setColumnWidth(column, widths.at(column));
  }
}

void HistoryPage::refresh() {
  rows_->load_pending();
  if (const std::vector<Choice> joined = project_choices(view()); std::exchange(joined_, joined) != joined)
    read_projects();
}

void HistoryPage::read_projects() {
  const auto offer = [this](const std::vector<std::pair<PublicKey, std::string>>& names) {
    std::vector<Choice> choices = {{"", tr("All projects")}};
    for (const auto& [key, name] : names)
      choices.push_back({QString::fromStdString(key.hex()), display_text(name.empty() ? key.hex() : name)});
    set_choices(*project_, choices);
  };
  // A failure is ignored here, because the table's placeholder says why the history cannot be read.
  model().read_history(
      this, [](const History& history) { return history.project_names(); }, offer, [](const QString&) {});
}

void HistoryPage::apply_filter() {
  rows_->set_filter({PublicKey(chosen_key(*project_)), enum_named<UnitOutcome>(chosen_key(*outcome_)),
                     search_->text().trimmed().toStdString()});
}

void HistoryPage::show_progress() {
  const HistoryFilter& filter = rows_->filter();
  if (!rows_->failure().isEmpty()) {
    empty_->set_message(tr("The history cannot be read"), rows_->failure());
  } else if (rows_->loading()) {
    empty_->set_message(tr("Loading…"));
  } else if (filter.project.empty() && !filter.outcome && filter.text.empty()) {
    empty_->set_message(tr("No units yet"),
                        tr("A unit is one piece of training work. Each unit that this PC takes will be listed here."));
  } else {
    empty_->set_message(tr("No unit matches"), tr("Try another search, project or outcome."));
  }
  const bool any = rows_->rowCount() > 0 && rows_->failure().isEmpty();
  table_->setVisible(any);
  empty_->setHidden(any);
  export_->setEnabled(any);
  const int64_t total = rows_->total().value_or(0);
  count_->set_or_hide(total == 0 ? QString()
                                 : (total == 1 ? tr("1 unit") : tr("%1 units").arg(Wording::number(total))));
  show_detail();
}

void HistoryPage::show_detail() {
  const QModelIndex current = table_->currentIndex();
  detail_->setVisible(current.isValid());
  if (!current.isValid()) return;
  const HistoryEntry& entry = rows_->entry(current.row());
  detail_title_->set(
      tr("Unit %1, round %2: %3")
          .arg(Wording::number(entry.unit), Wording::number(entry.round), Wording::outcome(entry.outcome)));
  QStringList parts = {tr("%1 on %2.").arg(Wording::duration(entry.seconds), display_text(entry.device))};
  if (!entry.reason.empty()) parts << elided(display_text(entry.reason), 400);
  parts << (entry.receipt.empty()
                ? tr("This unit has no receipt, which a project signs once it has got the work.")
                : tr("The project signed a receipt for this unit, which is your proof that it got the work."));
  detail_text_->set(parts.join(' '));
  receipt_->setHidden(entry.receipt.empty());
}

}  // namespace lullwork
