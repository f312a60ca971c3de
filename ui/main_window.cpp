#include "ui/main_window.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QGroupBox>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QProgressBar>
#include <QPushButton>
#include <QStandardItemModel>
#include <QTableView>

#include "ui/loss_plot.h"

namespace lullwork {
namespace {

using Phase = VolunteerModel::Phase;

template <class Widget>
Widget* named(const char* name, const QString& accessible_name = {}) {
  auto* const widget = new Widget();
  widget->setObjectName(name);
  widget->setAccessibleName(accessible_name);
  return widget;
}

// Much of what labels show comes from a server, and must never be taken for markup.
QLabel* plain_label(const char* name) {
  auto* const label = named<QLabel>(name);
  label->setTextFormat(Qt::PlainText);
  label->setWordWrap(true);
  return label;
}

}  // namespace

MainWindow::MainWindow(VolunteerModel& model, const std::string& link) : model_(model), history_(model.home()) {
  setWindowTitle(tr("Lullwork"));
  problem_ = plain_label("problem");
  problem_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  problem_->setStyleSheet("padding: 8px; border-radius: 4px; background: rgba(220, 60, 50, 18%);");
  auto* const page = new QVBoxLayout(this);
  page->setContentsMargins(16, 16, 16, 16);
  page->setSpacing(12);
  page->addLayout(make_invite_row());
  page->addWidget(problem_);
  page->addWidget(make_device_box());
  page->addWidget(make_project_box(), 3);
  page->addWidget(make_history_box(), 2);
  resize(820, 740);

  history_timer_.setSingleShot(true);
  history_timer_.setInterval(250);
  connect(&history_timer_, &QTimer::timeout, this, &MainWindow::show_history);
  connect(&model_, &VolunteerModel::history_changed, this, [this] {
    if (!history_timer_.isActive()) history_timer_.start();
  });
  connect(&model_, &VolunteerModel::changed, this, &MainWindow::show_state);
  show_history();
  show_state();
  link_->setText(QString::fromStdString(link.empty() ? history_.last_link().value_or("") : link));
  link_->setCursorPosition(0);
  join_->click();
}

QLayout* MainWindow::make_invite_row() {
  link_ = named<QLineEdit>("link", tr("Invite link"));
  link_->setPlaceholderText(tr("Paste a project's invite link"));
  join_ = named<QPushButton>("join");
  join_->setText(tr("&Join"));
  connect(link_, &QLineEdit::textChanged, this, &MainWindow::show_state);
  connect(link_, &QLineEdit::returnPressed, join_, &QPushButton::click);
  connect(join_, &QPushButton::clicked, this, [this] { model_.join(link_->text().toStdString()); });
  auto* const row = new QHBoxLayout();
  row->addWidget(link_);
  row->addWidget(join_);
  return row;
}

QWidget* MainWindow::make_device_box() {
  devices_ = named<QComboBox>("devices", tr("Device"));
  devices_->setPlaceholderText(tr("Looking for GPUs…"));
  connect(devices_, &QComboBox::activated, this,
          [this] { model_.choose_device(devices_->currentData().toString().toStdString()); });
  start_ = named<QPushButton>("start");
  start_->setMinimumSize(120, 32);
  connect(start_, &QPushButton::clicked, this,
          [this] { model_.state().phase == Phase::working ? model_.pause() : model_.start(); });
  device_note_ = plain_label("device_note");
  activity_ = plain_label("activity");
  speed_ = named<QLabel>("speed");
  unit_progress_ = named<QProgressBar>("unit_progress", tr("Progress of this unit"));
  unit_progress_->setTextVisible(false);
  unit_progress_->setFixedHeight(10);

  auto* const box = new QGroupBox(tr("This PC"));
  auto* const grid = new QGridLayout(box);
  grid->setColumnStretch(0, 1);
  grid->setSpacing(8);
  grid->addWidget(devices_, 0, 0);
  grid->addWidget(start_, 0, 1);
  grid->addWidget(device_note_, 1, 0, 1, 2);
  auto* const doing = new QHBoxLayout();
  doing->addWidget(activity_, 1);
  doing->addWidget(speed_);
  grid->addLayout(doing, 2, 0, 1, 2);
  grid->addWidget(unit_progress_, 3, 0, 1, 2);
  return box;
}

QWidget* MainWindow::make_project_box() {
  project_name_ = plain_label("project_name");
  QFont heading = font();
  heading.setPointSizeF(heading.pointSizeF() * 1.3);
  heading.setBold(true);
  project_name_->setFont(heading);
  project_facts_ = plain_label("project_facts");
  plot_ = named<LossPlot>("loss_plot", tr("The project's loss curve"));

  auto* const box = new QGroupBox(tr("Project"));
  auto* const column = new QVBoxLayout(box);
  column->addWidget(project_name_);
  column->addWidget(project_facts_);
  column->addWidget(plot_, 1);
  return box;
}

QWidget* MainWindow::make_history_box() {
  auto* const table = named<QTableView>("history", tr("Your latest units"));
  table->setModel(&history_);
  table->setSelectionBehavior(QAbstractItemView::SelectRows);
  table->setShowGrid(false);
  table->setStyleSheet("QTableView::item { padding: 0 6px; } QHeaderView::section { padding: 3px 8px; }");
  table->setWordWrap(false);
  table->setAlternatingRowColors(true);
  table->setTabKeyNavigation(false);
  table->verticalHeader()->hide();
  table->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 8);
  table->horizontalHeader()->setStretchLastSection(true);
  const int letter = fontMetrics().horizontalAdvance('0');
  int column = 0;
  for (const int letters : {19, 24, 8, 7, 11, 12, 8}) table->setColumnWidth(column++, letters * letter);

  history_box_ = named<QGroupBox>("history_box");
  (new QVBoxLayout(history_box_))->addWidget(table);
  return history_box_;
}

void MainWindow::show_state() {
  const VolunteerModel::State& state = model_.state();
  const bool busy = state.phase == Phase::working || state.phase == Phase::pausing;
  link_->setEnabled(!busy);
  join_->setEnabled(!busy && !link_->text().trimmed().isEmpty());
  devices_->setEnabled(!busy);
  start_->setText(busy ? tr("&Pause") : tr("&Start"));
  start_->setEnabled(state.phase == Phase::working || state.phase == Phase::paused);
  problem_->setText(QString::fromStdString(state.problem));
  problem_->setVisible(!state.problem.empty());
  activity_->setText(sentence());
  const qint64 speed = qRound64(state.agent.tokens_per_second);
  speed_->setText(speed > 0 ? tr("%L1 tokens a second").arg(speed) : QString());
  unit_progress_->setValue(qRound(100 * state.agent.unit_done));
  show_devices();
  show_project();
}

QString MainWindow::sentence() const {
  switch (model_.state().phase) {
    case Phase::no_project:
      return tr("Join a project to lend it this PC.");
    case Phase::joining:
      return tr("Looking up the project…");
    case Phase::paused:
      return tr("Paused. Lullwork is not using this PC until you press Start.");
    case Phase::pausing:
      return tr("Pausing…");
    case Phase::finished:
      return tr("The project is finished. Thank you for your help.");
    case Phase::working:
      break;
  }
  return QString::fromStdString(model_.state().agent.sentence);
}

void MainWindow::show_devices() {
  const VolunteerModel::State& state = model_.state();
  if (devices_->count() == std::ssize(state.devices)) {
    device_note_->setHidden(device_note_->text().isEmpty());
    return;
  }
  QStringList notes;
  for (const DeviceInfo& device : state.devices) {
    const QString name = QString::fromStdString(device.name);
    const qint64 gigabytes = device.gpu ? (device.gpu->memory_bytes + (1 << 29)) >> 30 : 0;
    devices_->addItem(gigabytes > 0 ? tr("%1, %2 GB").arg(name).arg(gigabytes) : name,
                      QString::fromStdString(device.id));
    qobject_cast<QStandardItemModel*>(devices_->model())->item(devices_->count() - 1)->setEnabled(device.usable());
    if (!device.usable()) notes << tr("%1 cannot train. %2").arg(name, QString::fromStdString(device.problem));
  }
  if (state.devices.size() == 1)
    notes << tr("No NVIDIA GPU with a working driver was found. The CPU can train small models.");
  devices_->setCurrentIndex(devices_->findData(QString::fromStdString(state.device_id)));
  device_note_->setText(notes.join('\n'));
  device_note_->setHidden(notes.isEmpty());
}

void MainWindow::show_project() {
  const std::optional<ProjectStatus>& joined = model_.state().project;
  const ProjectStatus project = joined.value_or(ProjectStatus{.rounds = 10});
  QString facts = tr("Its loss curve will appear here. The lower it goes, the better the model predicts text.");
  if (joined) {
    facts = tr("%L1 weights · round %2 of %3 · %L4 of %L5 tokens")
                .arg(project.parameters)
                .arg(project.round)
                .arg(project.rounds)
                .arg(project.tokens)
                .arg(project.target_tokens);
    if (const std::optional<double> loss = project.loss()) facts += tr(" · loss %L1").arg(*loss, 0, 'f', 3);
  }
  const QString name = joined ? QString::fromStdString(project.name) : tr("No project yet");
  // Every step of a unit changes the state, and few of those change the curve.
  if (facts == project_facts_->text() && name == project_name_->text()) return;
  project_name_->setText(name);
  project_facts_->setText(facts);
  plot_->show_curve(project.curve, project.rounds);
}

void MainWindow::show_history() {
  try {
    history_.reload();
    history_box_->setTitle(tr("History: %L1 tokens earned").arg(history_.earned_tokens()));
  } catch (const Error& error) {
    history_box_->setTitle(QString::fromUtf8(error.what()));
  }
}

}  // namespace lullwork
