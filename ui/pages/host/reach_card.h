// This card shows the invite link, says who can reach it, and lets the owner change that.
#pragma once

#include "ui/model/host/host_model.h"
#include "ui/model/volunteer_model.h"
#include "ui/widgets/fields.h"

namespace lullwork {

class ReachCard : public Card {
  Q_OBJECT

 public:
  ReachCard(VolunteerModel& model, HostModel& host);
  void refresh();
  // Serves the project with the configuration that the controls show.
  void apply();
  // Joins the hosted project with this PC. With `at_once`, it trains for the next hour even while the PC is in use.
  void donate_here(bool at_once);
  // Says whether the owner's next step is on this card. If not, its buttons keep in the background.
  void set_leads(bool leads);

 private:
  HostingConfig chosen() const;
  void show_choice();
  QString caveat() const;
  void show_router_status();

  VolunteerModel& model_;
  HostModel& host_;
  // The controls were last set to this value. A refresh sets them again only if it changes, so that edits survive.
  std::optional<HostingConfig> shown_;

  Label* headline_ = named(Label::paragraph({}, Tone::normal, TextStyle::heading), "reach");
  QLineEdit* link_ = make_field("hosted_link", tr("Invite link"));
  QPushButton* copy_ = make_button("copy_link", tr("Copy invite"), Emphasis::primary);
  QPushButton* donate_ = make_button("donate_here", tr("Donate from this PC"), Emphasis::quiet);
  bool leads_ = true;
  QWidget* link_box_ = nullptr;
  QWidget* shortcuts_ = nullptr;
  Notice* router_status_ = new Notice("router_status");
  Notice* caveat_ = new Notice("reach_caveat");
  SegmentedControl* reach_ = new SegmentedControl(
      "reach", {{"this_pc", tr("This PC")}, {"this_network", tr("This network")}, {"anybody", tr("Anybody")}});
  QDoubleSpinBox* port_ = make_port("port", tr("Port"), tr("Any free port"));
  QComboBox* ingress_ = make_choice("way", tr("Connect through"));
  QLineEdit* address_ = make_field("public_address", tr("Public address"), "poems.example");
  QWidget* public_box_ = nullptr;
  Label* advice_ = named(Label::paragraph({}, Tone::muted), "reach_advice");
  Notice* problem_ = new Notice("serving_problem");
  QWidget* apply_box_ = nullptr;
};

}  // namespace lullwork
