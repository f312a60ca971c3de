#include "ui/pages/host/about_card.h"

#include "ui/widgets/dialogs.h"

namespace lullwork {

AboutCard::AboutCard(HostModel& host) : host_(host) {
  QPushButton* const choose = make_button("choose_icon", tr("Choose an icon…"));
  const About& about = host.view().status.about;
  for (const auto& [field, text] : {std::pair(news_, about.news),
                                    {community_, about.community_url},
                                    {description_, about.description},
                                    {owner_, about.owner},
                                    {licence_, about.licence}}) {
    show_text(*field, QString::fromStdString(text));
    connect(field, &QLineEdit::textEdited, this, &AboutCard::refresh);
  }
  add({heading(tr("What your volunteers see"), tr("All of this appears in their windows and on the project's page.")),
       row({icon_, choose, remove_icon_, LayoutItem::spacer()}), captioned(news_), captioned(community_),
       captioned(description_), new Columns(170, {captioned(owner_), captioned(licence_)}), problem_, save_});
  connect(choose, &QPushButton::clicked, this, &AboutCard::choose_icon);
  connect(remove_icon_, &QPushButton::clicked, this, [this] { host_.change_icon([] { return std::string(); }); });
  connect(save_, &QPushButton::clicked, this, [this] { host_.change_about(typed()); });
}

About AboutCard::typed() const {
  return {.owner = typed_text(*owner_),
          .description = typed_text(*description_),
          .licence = typed_text(*licence_),
          .community_url = typed_text(*community_),
          .news = typed_text(*news_)};
}

void AboutCard::choose_icon() {
  ask_what_to_open(this, tr("Choose an icon"),
                   [this](const Path& file) { host_.change_icon([file] { return icon_from_file(file); }); });
}

void AboutCard::refresh() {
  const HostView& hosted = host_.view();
  const auto texts = [](const About& about) {
    return std::tie(about.owner, about.description, about.licence, about.community_url, about.news);
  };
  const About wanted = typed();
  const bool is_edited = texts(wanted) != texts(hosted.status.about);
  icon_->show_project(display_text(hosted.status.name), hosted.icon);
  remove_icon_->setHidden(hosted.icon.empty());
  save_->setEnabled(is_edited);
  save_->setText(is_edited ? tr("Publish the changes") : tr("Published"));
  problem_->set_message(
      host_.problem(HostModel::Operation::describing).replace("community_url", tr("The community link")), Tone::bad);
}

}  // namespace lullwork
