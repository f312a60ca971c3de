#include "ui/widgets/cards.h"

#include <QAccessible>
#include <QPainter>

namespace lullwork {

Card::Card(std::initializer_list<LayoutItem> items) : body_(stack(items, 12)) {
  body_->setContentsMargins(20, 16, 20, 18);
  setLayout(body_);
}

void Card::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  paint_rounded(painter, rect(), card_radius, colours().card, colours().border);
}

StatTile::StatTile(const QString& name, const QString& caption, TextStyle type)
    : value_(named(new Label(Wording::absent(), type), name)) {
  value_->setAccessibleDescription(caption);
  note_->setObjectName(name + "_note");
  note_->hide();
  auto* const layout = stack({new Label(caption, TextStyle::caption, Tone::muted), value_, note_}, 1);
  layout->addStretch();
  setLayout(layout);
}

void StatTile::set(const QString& value, const QString& note) {
  value_->set(value.isEmpty() ? Wording::absent() : value);
  value_->set_tone(value.isEmpty() ? Tone::muted : Tone::normal);
  note_->set_or_hide(note);
}

Badge::Badge(int side) { setFixedSize(side, side); }

void Badge::show_icon(const QString& icon, StatusLevel colour) {
  if (icon == icon_ && colour == colour_) return;
  icon_ = icon;
  colour_ = colour;
  update();
}

void Badge::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  if (icon_.isEmpty()) return paint_logo(painter, rect());
  QColor glow = colour_of(colour_);
  glow.setAlphaF(0.15F);
  paint_rounded(painter, rect(), width() / 2.0, glow);
  const double margin = width() * 0.22;
  paint_icon(painter, icon_, QRectF(rect()).adjusted(margin, margin, -margin, -margin), colour_of(colour_));
}

Notice::Notice(const QString& name, const QString& action) {
  text_->setObjectName(name);
  text_->setAlignment(Qt::AlignLeading | Qt::AlignVCenter);
  text_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  auto* const layout = row({{texts_, 1}}, gap);
  layout->setContentsMargins(46, 10, 10, 10);
  setLayout(layout);
  if (!action.isEmpty()) {
    auto* const button = make_button(name + "_action", action);
    connect(button, &QPushButton::clicked, this, &Notice::action_clicked);
    layout->addWidget(button);
  }
  hide();
}

void Notice::set_message(const QString& text, Tone tone) { set_problem({text, {}}, tone); }

void Notice::set_problem(const Problem& problem, Tone tone) {
  if (details_ == nullptr && !problem.details.isEmpty()) {
    details_ = named(Label::paragraph({}, Tone::muted, TextStyle::caption), text_->objectName() + "_cause");
    details_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    details_button_ = make_button(text_->objectName() + "_details", tr("Details"), Emphasis::quiet);
    details_button_->setCheckable(true);
    texts_->addWidget(details_);
    qobject_cast<QBoxLayout*>(layout())->insertWidget(1, details_button_);
    connect(details_button_, &QPushButton::toggled, details_, &QWidget::setVisible);
  }
  if (details_ != nullptr) {
    details_->set(problem.details);
    details_->setVisible(details_button_->isChecked() && !problem.details.isEmpty());
    details_button_->setHidden(problem.details.isEmpty());
  }
  const QString& text = problem.summary;
  const QString before = text_->text();
  text_->set(elided(text, 600));
  setHidden(text.isEmpty());
  if (std::exchange(tone_, tone) != tone) update();
  if (text.isEmpty() || text_->text() == before) return;
  QAccessibleAnnouncementEvent announcement(this, text);
  QAccessible::updateAccessibility(&announcement);
}

void Notice::paintEvent(QPaintEvent* /*event*/) {
  const Colours& set = colours();
  auto [icon, colour] = std::pair("info", set.accent);
  if (tone_ == Tone::bad) std::tie(icon, colour) = std::pair("attention", set.bad);
  if (tone_ == Tone::good) std::tie(icon, colour) = std::pair("done", set.good);
  QPainter painter(this);
  paint_rounded(painter, rect(), 10, mixed(set.card, colour, 0.08F), mixed(set.card, colour, 0.4F));
  paint_icon(painter, icon, {15, height() / 2.0 - 10, 20, 20}, colour);
}

QBoxLayout* heading(const QString& title, const QString& text) {
  return stack({new Label(title, TextStyle::heading), Label::paragraph(text, Tone::muted)}, 2);
}

EmptyState::EmptyState(const QString& name, const QString& icon) {
  auto* const badge = new Badge(44);
  badge->show_icon(icon, StatusLevel::idle);
  title_->setObjectName(name);
  title_->setAlignment(Qt::AlignHCenter);
  text_->setAlignment(Qt::AlignHCenter);
  auto* const layout = stack({LayoutItem::spacer(), row({badge}), title_, text_, LayoutItem::spacer()}, 6);
  layout->setContentsMargins(20, 16, 20, 16);
  setLayout(layout);
}

void EmptyState::set_message(const QString& title, const QString& text) {
  title_->set(title);
  text_->set_or_hide(text);
}

}  // namespace lullwork
