#include "ui/main_window.h"

#include <QScreen>
#include <QShortcut>

#include "ui/sidebar.h"

namespace lullwork {
namespace {

constexpr int good_news_ms = 6000;

void collect_in_layout_order(const QLayout& layout, QList<QWidget*>& found);

void collect_in_layout_order(QWidget& widget, QList<QWidget*>& found) {
  if (widget.isHidden()) return;
  if (const auto* const page = qobject_cast<Page*>(&widget)) {
    collect_in_layout_order(*page->widget(), found);
  } else if (widget.focusPolicy() != Qt::NoFocus) {
    found << &widget;
  } else if (widget.layout() != nullptr) {
    collect_in_layout_order(*widget.layout(), found);
  }
}

void collect_in_layout_order(const QLayout& layout, QList<QWidget*>& found) {
  for (int index = 0; index < layout.count(); ++index) {
    QLayoutItem* const item = layout.itemAt(index);
    if (item->widget() != nullptr) collect_in_layout_order(*item->widget(), found);
    if (item->layout() != nullptr) collect_in_layout_order(*item->layout(), found);
  }
}

}  // namespace

MainWindow::MainWindow(VolunteerModel& model, HostModel& host)
    : model_(model), catalogue_(page_catalogue(host)), sidebar_(new Sidebar()), remark_box_(boxed(row({remark_}))) {
  setObjectName("window");
  setWindowTitle("Lullwork");
  setMinimumSize(780, 520);
  resize(QSize(1100, 740).boundedTo(screen()->availableSize() * 0.9));
  remark_box_->setContentsMargins(24, 8, 24, 14);
  setLayout(row({sidebar_, {stack({{content_, 1}, remark_box_}, 0), 1}}, 0));
  remark_box_->hide();
  for (const PageEntry& entry : catalogue_) {
    if (!entry.title.isEmpty()) sidebar_->add_page(entry.name, entry.title, entry.icon);
  }
  add_shortcuts();

  remark_life_.setSingleShot(true);
  connect(&remark_life_, &QTimer::timeout, remark_box_, &QWidget::hide);
  connect(remark_, &Notice::acted, remark_box_, &QWidget::hide);
  connect(sidebar_, &Sidebar::page_wanted, this, &MainWindow::go_to);
  connect(sidebar_, &Sidebar::quit_wanted, this, &MainWindow::quit_wanted);
  connect(&model, &VolunteerModel::changed, this, &MainWindow::refresh);
  connect(&model, &VolunteerModel::confirmed, this, [this](const QString& text) { remark(text, Tone::good); });
  connect(&model, &VolunteerModel::complained, this, [this](const QString& text) { remark(text, Tone::bad); });
}

void MainWindow::add_shortcuts() {
  const auto on = [this](const QKeySequence& keys, const std::function<void()>& action) {
    connect(new QShortcut(keys, this), &QShortcut::activated, this, action);
  };
  int number = 0;
  for (const PageEntry& entry : catalogue_) {
    if (!entry.title.isEmpty()) on(QString("Ctrl+%1").arg(++number), [this, name = entry.name] { go_to(name); });
  }
  on(Qt::CTRL | Qt::Key_P, [this] { model_.pause(is_paused(model_.view()) ? Pause::none : Pause::until_resumed); });
  on(Qt::CTRL | Qt::Key_W, [this] { close(); });
  on(Qt::CTRL | Qt::Key_Q, [this] { emit quit_wanted(); });
}

void MainWindow::go_to(const QString& page) {
  wanted_ = page;
  refresh();
}

void MainWindow::open_invite(const QString& text) {
  invite_ = text;
  refresh();
}

void MainWindow::bring_to_front() {
  setWindowState(windowState() & ~Qt::WindowMinimized);
  show();
  raise();
  activateWindow();
}

void MainWindow::refresh() {
  if (!model_.watched()) return;
  const bool at_home = model_.running() && model_.view().preferences.welcomed;
  if (at_home && !invite_.isEmpty()) wanted_ = "projects";
  sidebar_->setVisible(at_home);
  sidebar_->show_view(model_.view());
  if (at_home) {
    show_page(wanted_);
  } else {
    show_page(model_.running() ? "welcome" : "opening");
  }
  if (model_.running() && !invite_.isEmpty()) shown_->open_invite(std::exchange(invite_, {}));
}

void MainWindow::show_page(const QString& name) {
  Page*& page = pages_[name];
  if (page == nullptr) {
    page = named(std::ranges::find(catalogue_, name, &PageEntry::name)->make(model_), name);
    content_->addWidget(page);
    connect(page, &Page::page_wanted, this, &MainWindow::go_to);
  }
  if (page == shown_) return;
  Page* const before = std::exchange(shown_, page);
  const bool had_focus = before == nullptr || before->isAncestorOf(focusWidget()) || before == focusWidget();
  // Otherwise Qt hands the focus to the next button, where a stray key would press it.
  if (had_focus) setFocus();
  if (before != nullptr) before->hide();
  page->show();
  if (had_focus) page->setFocus();
  sidebar_->mark_page(name);
}

void MainWindow::remark(const QString& text, Tone tone) {
  remark_->say(text, tone);
  remark_box_->show();
  remark_life_.stop();
  if (tone == Tone::good) remark_life_.start(good_news_ms);
}

// Pages and cards are built late and in any order, so Tab follows the layouts rather than the order of creation.
bool MainWindow::focusNextPrevChild(bool next) {
  QList<QWidget*> order;
  collect_in_layout_order(*layout(), order);
  const QWidget* const focused = focusWidget();
  order.removeIf([focused](const QWidget* each) {
    return each != focused && (!each->isEnabled() || (each->focusPolicy() & Qt::TabFocus) == 0);
  });
  if (order.empty()) return false;
  qsizetype place = order.indexOf(focused);
  if (place < 0) {
    const auto in_page =
        std::ranges::find_if(order, [this](const QWidget* each) { return shown_->isAncestorOf(each); });
    place = in_page - order.begin() - (next ? 1 : 0);
  }
  setAttribute(Qt::WA_KeyboardFocusChange);
  order[(place + (next ? 1 : order.size() - 1)) % order.size()]->setFocus(next ? Qt::TabFocusReason
                                                                               : Qt::BacktabFocusReason);
  return true;
}

void MainWindow::showEvent(QShowEvent* /*event*/) {
  model_.set_watched(true);
  refresh();
}

// Minimising comes here too.
void MainWindow::hideEvent(QHideEvent* /*event*/) { model_.set_watched(false); }

void MainWindow::closeEvent(QCloseEvent* /*event*/) { emit dismissed(); }

}  // namespace lullwork
