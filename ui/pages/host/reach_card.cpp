#include "ui/pages/host/reach_card.h"

#include <QClipboard>
#include <QDesktopServices>
#include <QGuiApplication>
#include <QUrl>

#include "core/protocol/invite_message.h"
#include "ui/model/host/host_wording.h"

namespace lullwork {

ReachCard::ReachCard(VolunteerModel& model, HostModel& host) : model_(model), host_(host) {
  QPushButton* const copy = make_button("copy_link", tr("Copy invite"), Emphasis::primary);
  QPushButton* const page = make_button("open_page", tr("Open its page"), Emphasis::quiet);
  QPushButton* const apply_button = make_button("apply_reach", tr("Apply"), Emphasis::primary);
  page->setToolTip(tr("The browser warns of the project's self-made certificate."));
  link_->setReadOnly(true);
  port_->setFixedWidth(140);
  set_choices(*way_, {{"router", tr("Port forwarding in the router")},
                      {"tunnel", tr("A tunnel that passes TCP")},
                      {"proxy", tr("A tunnel or proxy that ends TLS")}});
  shortcuts_ = boxed(row({donate_, page, Part::room()}, 2));
  link_box_ = boxed(row({{link_, 1}, copy}));
  public_box_ = boxed(new Columns(230, {captioned(way_), captioned(address_)}));
  auto* const warning = new Label(tr("If the link changes, volunteers need the new one."), Type::body, Tone::muted);
  apply_box_ = boxed(row({apply_button, {warning, 1}}));
  add({headline_, link_box_, caveat_, row({reach_, Part::room(), new Label(tr("Port")), port_}), public_box_, advice_,
       problem_, apply_box_, shortcuts_});

  connect(reach_->group(), &QButtonGroup::idClicked, this, &ReachCard::show_choice);
  connect(way_, &QComboBox::activated, this, &ReachCard::show_choice);
  connect(port_, &QDoubleSpinBox::valueChanged, this, &ReachCard::show_choice);
  connect(address_, &QLineEdit::textEdited, this, &ReachCard::show_choice);
  connect(address_, &QLineEdit::returnPressed, this, &ReachCard::apply);
  connect(apply_button, &QPushButton::clicked, this, [this] {
    // The button is about to go.
    link_->setFocus();
    apply();
  });
  connect(page, &QPushButton::clicked, this,
          [this] { QDesktopServices::openUrl(QUrl(QString::fromStdString(host_.view().page))); });
  connect(copy, &QPushButton::clicked, this, [this] {
    QGuiApplication::clipboard()->setText(
        QString::fromStdString(invite_message(host_.view().status, link_->text().toStdString())));
    emit model_.confirmed(tr("The invite is on the clipboard, ready to send."));
  });
  connect(donate_, &QPushButton::clicked, this, [this] {
    link_->setFocus();
    model_.join(host_.view().invite, true, host_.view().status.name);
    emit model_.confirmed(tr("This PC has joined. The Overview shows its work."));
  });
}

Hosting ReachCard::chosen() const {
  Hosting hosting = host_.view().hosting;
  hosting.port = static_cast<uint16_t>(whole_number(*port_));
  hosting.reach = static_cast<Reach>(reach_->chosen());
  if (hosting.reach != Reach::anybody) return hosting;
  hosting.way = static_cast<Way>(way_->currentIndex());
  hosting.address = typed_text(*address_);
  return hosting;
}

void ReachCard::apply() {
  if (!host_.busy(HostModel::Topic::serving)) host_.serve(chosen());
}

void ReachCard::show_choice() {
  const Hosting hosting = chosen();
  public_box_->setVisible(hosting.reach == Reach::anybody);
  advice_->set(HostWording::what_to_do(hosting));
  apply_box_->setVisible(hosting != host_.view().hosting);
}

QString ReachCard::caveat() const {
  const HostView& hosted = host_.view();
  if (hosted.serving && hosted.reach < hosted.hosting.reach) {
    return hosted.hosting.reach == Reach::anybody
               ? tr("That address is a private one, which does not lead here from the internet.")
               : tr("This PC seems to be on no network. Connect it, then stop hosting and start again.");
  }
  if (hosted.controls.invite_only)
    return tr("The project is invite-only, so this link admits nobody new. Make invites under People.");
  if (hosted.hosting.reach == Reach::this_pc) return {};
  return tr(
      "Whoever joins can read the training data. To choose who may join, make the project "
      "invite-only under People.");
}

void ReachCard::refresh() {
  const HostView& hosted = host_.view();
  if (std::exchange(shown_, hosted.hosting) != hosted.hosting) {
    reach_->choose(static_cast<int>(hosted.hosting.reach));
    way_->setCurrentIndex(static_cast<int>(hosted.hosting.way));
    show_text(*address_, QString::fromStdString(hosted.hosting.address));
    port_->setValue(hosted.hosting.port);
  }
  headline_->set(hosted.serving ? HostWording::reach(hosted.reach) : tr("Who should reach the invite?"));
  show_text(*link_, hosted.serving ? QString::fromStdString(hosted.invite.link()) : QString());
  link_box_->setVisible(hosted.serving);
  shortcuts_->setVisible(hosted.serving);
  donate_->setHidden(model_.project(hosted.invite.project_key) != nullptr || hosted.controls.invite_only ||
                     hosted.status.finished());
  caveat_->say(caveat(), Tone::accent);
  problem_->say(host_.problem(HostModel::Topic::serving), Tone::bad);
  show_choice();
}

}  // namespace lullwork
