// This card changes what the hosted project says of itself: its icon, texts, community link and news.
#pragma once

#include "ui/model/host/host_model.h"
#include "ui/widgets/fields.h"
#include "ui/widgets/project_icon.h"

namespace lullwork {

class AboutCard : public Card {
  Q_OBJECT

 public:
  explicit AboutCard(HostModel& host);
  void refresh();

 private:
  About typed() const;
  void choose_icon();

  HostModel& host_;
  ProjectIcon* icon_ = new ProjectIcon(64);
  QPushButton* remove_icon_ = make_button("remove_icon", tr("Remove"), Emphasis::quiet);
  QLineEdit* news_ = make_field("about_news", tr("News"), tr("Tell your volunteers how it is going"));
  QLineEdit* community_ =
      make_field("about_community", tr("Community link"), tr("The address of your chat server or forum"));
  QLineEdit* description_ = make_field("about_description", tr("Description"));
  QLineEdit* owner_ = make_field("about_owner", tr("Run by"));
  QLineEdit* licence_ = make_field("about_licence", tr("The model's licence"));
  QPushButton* save_ = make_button("save_about", tr("Publish the changes"), Emphasis::primary);
  Notice* problem_ = new Notice("about_problem");
};

}  // namespace lullwork
