#include "ui/sidebar.h"

#include <QButtonGroup>
#include <QPainter>
#include <QStyleOption>

namespace lullwork {
namespace {

class SideButton : public QPushButton {
 public:
  SideButton(const QString& text, QString icon) : QPushButton(text), icon_(std::move(icon)) {
    setCursor(Qt::PointingHandCursor);
    setAutoDefault(true);
    setFixedHeight(fontMetrics().height() + 18);
  }

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    const Colours& set = colours();
    QStyleOption option;
    option.initFrom(this);
    QPainter painter(this);
    if (isChecked() || underMouse())
      paint_rounded(painter, rect(), 10, mixed(set.sidebar, set.accent, isChecked() ? 0.17F : 0.07F));
    if (hasFocus() && option.state.testFlag(QStyle::State_KeyboardFocusChange)) paint_focus_ring(painter, rect(), 10);
    const auto placed = [this](const QRect& area) { return QStyle::visualRect(layoutDirection(), rect(), area); };
    paint_icon(painter, icon_, placed({12, height() / 2 - 10, 20, 20}), isChecked() ? set.accent : set.muted);
    painter.setFont(font_of(isChecked() ? TextStyle::strong : TextStyle::body));
    painter.setPen(isChecked() ? set.text : set.muted);
    painter.drawText(placed(rect().adjusted(44, 0, 0, 0)), Qt::AlignLeading | Qt::AlignVCenter,
                     painter.fontMetrics().elidedText(text(), Qt::ElideRight, width() - 48));
  }

 private:
  QString icon_;
};

}  // namespace

Sidebar::Sidebar() : group_(new QButtonGroup(this)), quit_(named(new SideButton(tr("Quit"), "quit"), "quit")) {
  setFixedWidth(std::max(192, fontMetrics().height() * 10));
  quit_->setToolTip(tr("Quit stops donating and hosting. If you only close the window, both continue."));
  QBoxLayout* const brand = row({new Badge(34), {new Label("Lullwork", TextStyle::figure), 1}});
  brand->setContentsMargins(5, 0, 0, 14);
  QBoxLayout* const state = row({badge_, {state_, 1}}, 8);
  state_->setAlignment(Qt::AlignLeading | Qt::AlignVCenter);
  state->setContentsMargins(8, 0, 0, 0);
  setLayout(stack({brand, pages_, LayoutItem::spacer(), state, quit_}, 8));
  layout()->setContentsMargins(12, 22, 12, 12);
  connect(quit_, &QPushButton::clicked, this, &Sidebar::quit_wanted);
}

void Sidebar::add_page(PageId page, const QString& title, const QString& icon) {
  auto* const button = named(new SideButton(title, icon), "nav_" + QString::fromStdString(name_of(page)));
  button->setCheckable(true);
  group_->addButton(button, static_cast<int>(page));
  pages_->addWidget(button);
  connect(button, &QPushButton::clicked, this, [this, page] { emit page_wanted(page); });
}

void Sidebar::mark_page(PageId page) {
  if (auto* const button = group_->button(static_cast<int>(page))) button->setChecked(true);
}

void Sidebar::show_view(const VolunteerView& view) {
  const Condition condition = condition_of(view);
  badge_->show_icon(condition.icon, condition.level);
  state_->set(condition.title);
}

void Sidebar::paintEvent(QPaintEvent* /*event*/) { QPainter(this).fillRect(rect(), colours().sidebar); }

}  // namespace lullwork
