#include "ui/main_window.h"

#include <QScreen>
#include <QShortcut>

#include "ui/sidebar.h"

namespace lullwork {
namespace {

constexpr int success_toast_ms = 6000;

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
    : model_(model),
      away_(model),
      catalogue_(page_catalogue(host, away_)),
      sidebar_(new Sidebar()),
      toast_box_(as_widget(row({toast_}))) {
  setObjectName("window");
  setWindowTitle("Lullwork");
  setMinimumSize(780, 520);
  resize(QSize(1100, 740).boundedTo(screen()->availableSize() * 0.9));
  toast_box_->setContentsMargins(24, 8, 24, 14);
  setLayout(row({sidebar_, {stack({{content_, 1}, toast_box_}, 0), 1}}, 0));
  toast_box_->hide();
  for (const PageEntry& entry : catalogue_) {
    if (!entry.title.isEmpty()) sidebar_->add_page(entry.id, entry.title, entry.icon);
  }
  add_shortcuts();

  toast_timer_.setSingleShot(true);
  connect(&toast_timer_, &QTimer::timeout, toast_box_, &QWidget::hide);
  connect(toast_, &Notice::action_clicked, toast_box_, &QWidget::hide);
  connect(sidebar_, &Sidebar::page_wanted, this, &MainWindow::go_to);
  connect(sidebar_, &Sidebar::quit_wanted, this, &MainWindow::quit_wanted);
  connect(&model, &VolunteerModel::changed, this, &MainWindow::refresh);
  connect(&model, &VolunteerModel::chat_wanted, this, [this](const QString& source) {
    go_to(PageId::chat);
    current_page_->open_chat(source);
  });
  connect(&model, &VolunteerModel::success_reported, this,
          [this](const QString& text) { show_toast(text, Tone::good); });
  connect(&model, &VolunteerModel::error_reported, this, [this](const QString& text) { show_toast(text, Tone::bad); });
}

MainWindow::~MainWindow() {
  for (const auto& [id, page] : pages_) delete page;
}

void MainWindow::add_shortcuts() {
  const auto on = [this](const QKeySequence& keys, const std::function<void()>& action) {
    connect(new QShortcut(keys, this), &QShortcut::activated, this, action);
  };
  int number = 0;
  for (const PageEntry& entry : catalogue_) {
    if (!entry.title.isEmpty()) on(QString("Ctrl+%1").arg(++number), [this, id = entry.id] { go_to(id); });
  }
  on(Qt::CTRL | Qt::Key_P, [this] { model_.pause(is_paused(model_.view()) ? Pause::none : Pause::until_resumed); });
  on(Qt::CTRL | Qt::Key_W, [this] { close(); });
  on(Qt::CTRL | Qt::Key_Q, [this] { emit quit_wanted(); });
}

void MainWindow::go_to(PageId page) {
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
  const bool shows_pages = model_.running() && model_.view().preferences.welcomed;
  if (shows_pages && !invite_.isEmpty()) wanted_ = PageId::projects;
  sidebar_->setVisible(shows_pages);
  sidebar_->show_view(model_.view());
  if (shows_pages) {
    show_page(wanted_);
  } else {
    show_page(model_.running() ? PageId::welcome : PageId::opening);
  }
  if (model_.running() && !invite_.isEmpty()) current_page_->open_invite(std::exchange(invite_, {}));
}

void MainWindow::show_page(PageId id) {
  Page*& page = pages_[id];
  if (page == nullptr) {
    page = named(std::ranges::find(catalogue_, id, &PageEntry::id)->make(model_), QString::fromStdString(name_of(id)));
    content_->addWidget(page);
    connect(page, &Page::page_wanted, this, &MainWindow::go_to);
  }
  if (page == current_page_) return;
  Page* const before = std::exchange(current_page_, page);
  const bool had_focus = before == nullptr || before->isAncestorOf(focusWidget()) || before == focusWidget();
  // Otherwise Qt moves the focus to the next button, where a stray key would press it.
  if (had_focus) setFocus();
  if (before != nullptr) before->hide();
  page->show();
  if (had_focus) page->setFocus();
  sidebar_->mark_page(id);
}

void MainWindow::show_toast(const QString& text, Tone tone) {
  toast_->set_message(text, tone);
  toast_box_->show();
  toast_timer_.stop();
  if (tone == Tone::good) toast_timer_.start(success_toast_ms);
}

// Pages and cards are built on demand and in any order, so Tab follows the layouts rather than the order of creation.
bool MainWindow::focusNextPrevChild(bool next) {
  QList<QWidget*> order;
  collect_in_layout_order(*layout(), order);
  const QWidget* const focused = focusWidget();
  order.removeIf([focused](const QWidget* each) {
    return each != focused && (!each->isEnabled() || (each->focusPolicy() & Qt::TabFocus) == 0);
  });
  if (order.empty()) return false;
  qsizetype index = order.indexOf(focused);
  if (index < 0) {
    const auto in_page =
        std::ranges::find_if(order, [this](const QWidget* each) { return current_page_->isAncestorOf(each); });
    index = in_page - order.begin() - (next ? 1 : 0);
  }
  setAttribute(Qt::WA_KeyboardFocusChange);
  order[(index + (next ? 1 : order.size() - 1)) % order.size()]->setFocus(next ? Qt::TabFocusReason
                                                                               : Qt::BacktabFocusReason);
  return true;
}

void MainWindow::showEvent(QShowEvent* /*event*/) {
  model_.set_watched(true);
  refresh();
}

// Qt also sends this event when the window is minimised.
void MainWindow::hideEvent(QHideEvent* /*event*/) { model_.set_watched(false); }

void MainWindow::closeEvent(QCloseEvent* /*event*/) { emit dismissed(); }

}  // namespace lullwork
