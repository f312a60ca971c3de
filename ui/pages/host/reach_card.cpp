#include "ui/pages/host/reach_card.h"

#include <QDesktopServices>
#include <QUrl>

#include "ui/model/host/host_wording.h"
#include "ui/pages/page.h"

namespace lullwork {
namespace {

bool uses_router_address(const HostView& hosted) { return hosted.port_mapping && hosted.hosting.address.empty(); }

}  // namespace

ReachCard::ReachCard(VolunteerModel& model, HostModel& host) : model_(model), host_(host) {
  QPushButton* const page = make_button("open_page", tr("Open the project's page"), Emphasis::quiet);
  QPushButton* const apply_button = make_button("apply_reach", tr("Apply"), Emphasis::primary);
  page->setToolTip(tr("Your browser will show a warning, because the project's certificate is self-signed."));

  port_->setFixedWidth(140);
  set_choices(*ingress_, {{"router", tr("Port forwarding in the router")},
                          {"tunnel", tr("A TCP tunnel")},
                          {"proxy", tr("An HTTPS tunnel or reverse proxy")}});
  shortcuts_ = as_widget(row({donate_, page, LayoutItem::spacer()}, 2));
  link_box_ = link_behind_buttons(link_, copy_);
  public_box_ = as_widget(new Columns(230, {captioned(ingress_), captioned(address_)}));
  auto* const warning =
      new Label(tr("If the link changes, volunteers need the new one."), TextStyle::body, Tone::muted);
  apply_box_ = as_widget(row({apply_button, {warning, 1}}));
  add({headline_, link_box_, router_status_, caveat_, row({reach_, LayoutItem::spacer(), new Label(tr("Port")), port_}),
       public_box_, advice_, problem_, apply_box_, shortcuts_});

  connect(reach_->group(), &QButtonGroup::idClicked, this, &ReachCard::show_choice);
  connect(ingress_, &QComboBox::activated, this, &ReachCard::show_choice);
  connect(port_, &QDoubleSpinBox::valueChanged, this, &ReachCard::show_choice);
  connect(address_, &QLineEdit::textEdited, this, &ReachCard::show_choice);
  connect(address_, &QLineEdit::returnPressed, this, &ReachCard::apply);
  connect(apply_button, &QPushButton::clicked, this, [this] {
    // The button is about to be hidden, so the focus moves first.
    copy_->setFocus();
    apply();
  });
  connect(page, &QPushButton::clicked, this,
          [this] { QDesktopServices::openUrl(QUrl(QString::fromStdString(host_.view().page_url))); });
  connect(copy_, &QPushButton::clicked, this,
          [this] { copy_invite(model_, host_.view().status, link_->text().toStdString()); });
  connect(donate_, &QPushButton::clicked, this, [this] {
    copy_->setFocus();
    donate_here(false);
  });
}

void ReachCard::donate_here(bool at_once) {
  // Many routers do not let a PC reach its own public address, which may also change.
  Invite invite = host_.view().invite;
  if (uses_router_address(host_.view())) invite.origin = parse_origin(host_.view().page_url);
  model_.join(invite, true, host_.view().status.name);
  if (at_once) model_.train_here_now(invite.project_key);
  emit model_.success_reported(tr("This PC has joined. The Overview shows its work."));
}

HostingConfig ReachCard::chosen() const {
  HostingConfig hosting = host_.view().hosting;
  hosting.port = static_cast<uint16_t>(whole_number(*port_));
  hosting.reach = static_cast<Reach>(reach_->chosen());
  if (hosting.reach != Reach::anybody) return hosting;
  hosting.ingress = static_cast<Ingress>(ingress_->currentIndex());
  hosting.address = typed_text(*address_);
  return hosting;
}

void ReachCard::apply() {
  if (!host_.busy(HostModel::Operation::serving)) host_.serve(chosen());
}

void ReachCard::show_choice() {
  const HostingConfig hosting = chosen();
  public_box_->setVisible(hosting.reach == Reach::anybody);
  address_->setPlaceholderText(hosting.opens_port() ? tr("The router's address") : "poems.example");
  advice_->set(HostWording::setup_advice(hosting));
  apply_box_->setVisible(hosting != host_.view().hosting);
}

QString ReachCard::caveat() const {
  const HostView& hosted = host_.view();
  // The router's status explains why an invite that should get its address has none.
  if (hosted.serving && hosted.reach < hosted.hosting.reach && !uses_router_address(hosted)) {
    return hosted.hosting.reach == Reach::anybody
               ? tr("That is a private address, so nobody can reach it from the internet.")
               : tr("This PC does not seem to be on a network. Connect it, then stop hosting and start again.");
  }
  if (hosted.controls.invite_only)
    return tr(
        "The project is invite-only, so new people cannot join with this link. Create invites on the People tab.");
  if (hosted.hosting.reach == Reach::this_pc) return {};
  return tr(
      "Everybody who joins can read the training data. To choose who may join, make the project invite-only on the "
      "People tab.");
}

void ReachCard::set_leads(bool leads) {
  leads_ = leads;
  set_emphasis(*copy_, leads ? Emphasis::primary : Emphasis::normal);
}

void ReachCard::show_router_status() {
  const PortMappingStatus status = host_.view().port_mapping.value_or(PortMappingStatus());
  // An owner who has named an address may have forwarded the port by hand, so a closed port need not be a fault.
  const bool failed = status.state != PortMappingStatus::State::trying && uses_router_address(host_.view());
  const Tone closed = failed ? Tone::bad : Tone::accent;
  router_status_->set_message(QString::fromStdString(status.sentence),
                              status.external_address.empty() ? closed : Tone::good);
}

void ReachCard::refresh() {
  const HostView& hosted = host_.view();
  if (std::exchange(shown_, hosted.hosting) != hosted.hosting) {
    reach_->choose(static_cast<int>(hosted.hosting.reach));
    ingress_->setCurrentIndex(static_cast<int>(hosted.hosting.ingress));
    show_text(*address_, QString::fromStdString(hosted.hosting.address));
    port_->setValue(hosted.hosting.port);
  }
  // The link is about to change, so nobody should copy it yet.
  const bool awaits_address = uses_router_address(hosted) && hosted.port_mapping &&
                              hosted.port_mapping->state == PortMappingStatus::State::trying;
  headline_->set(hosted.serving ? HostWording::reach(hosted) : tr("Who should reach the invite?"));
  show_text(*link_, hosted.serving ? QString::fromStdString(hosted.invite.link()) : QString());
  copy_->setEnabled(!awaits_address);
  link_box_->setVisible(hosted.serving);
  shortcuts_->setVisible(hosted.serving);
  donate_->setHidden(!leads_ || model_.project(hosted.invite.project_key) != nullptr || hosted.controls.invite_only ||
                     hosted.status.finished());
  show_router_status();
  caveat_->set_message(caveat(), Tone::accent);
  problem_->set_message(host_.problem(HostModel::Operation::serving), Tone::bad);
  show_choice();
}

}  // namespace lullwork
