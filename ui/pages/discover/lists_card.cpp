#include "ui/pages/discover/lists_card.h"

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/net/url.h"

namespace lullwork {

class ListRow : public QWidget {
 public:
  ListRow(VolunteerModel& model, const std::string& address) {
    QPushButton* const details = make_button("list_details", ListsCard::tr("Details"), Emphasis::quiet);
    QPushButton* const remove = make_button("remove_list", ListsCard::tr("Remove"), Emphasis::quiet);
    Label* const shown_address =
        named(Label::paragraph(display_text(address), Tone::muted, TextStyle::caption), "list_cause");
    details->setCheckable(true);
    setLayout(stack({row({{stack({name_, facts_}, 0), 1}, details, remove}, 2), shown_address, problem_}, 4));
    shown_address->hide();
    connect(details, &QPushButton::toggled, shown_address, &QWidget::setVisible);
    connect(remove, &QPushButton::clicked, this, [&model, address] {
      model.change([address](Preferences& preferences) { std::erase(preferences.project_lists, address); });
    });
  }

  void show_list(const ListView& view) {
    const std::vector<std::string> built_in = default_project_lists();
    const QString unnamed = std::ranges::count(built_in, view.address) > 0
                                ? ListsCard::tr("The list that came with Lullwork")
                                : ListsCard::tr("A list that you have added");
    name_->set(view.list && !view.list->name.empty() ? display_text(view.list->name) : unnamed);
    QStringList facts;
    if (view.list) {
      facts
          << ListsCard::tr("Projects: %1").arg(view.list->projects.size())
          << ListsCard::tr("Made on %1").arg(Wording::day(local_time(std::min(view.list->published, unix_time())).day));
      if (view.list->left_out > 0)
        facts << ListsCard::tr("Left out as unsafe or unreadable: %1").arg(view.list->left_out);
    }
    facts_->set(facts.empty() ? ListsCard::tr("Not fetched yet") : Wording::fact_line(facts));
    problem_->set_problem(
        explained(display_text(view.problem),
                  ListsCard::tr("Lullwork could not fetch this list. Check your connection, and try again.")));
  }

 private:
  Label* name_ = named(new Label({}, TextStyle::strong), "list_name");
  Label* facts_ = named(Label::paragraph({}, Tone::muted, TextStyle::caption), "list_facts");
  Notice* problem_ = new Notice("list_problem");
};

ListsCard::ListsCard(VolunteerModel& model) : model_(model) {
  QPushButton* const add_button = make_button("add_list", tr("Add the list"));
  add({heading(tr("Your lists"),
               tr("Any community can keep a list. Its keeper chooses the projects, and their owners write the "
                  "texts. Lullwork checks neither, but a project can send you only data, never programs.")),
       rows_.layout(), row({{address_, 1}, add_button}), problem_});
  connect(add_button, &QPushButton::clicked, this, &ListsCard::add_list);
  connect(address_, &QLineEdit::returnPressed, this, &ListsCard::add_list);
}

void ListsCard::add_list() {
  const std::string address = address_->text().trimmed().toStdString();
  try {
    const Url url(parse_list_address(address).url);
    if (url.path() == "/" && address.find("#key=") != std::string::npos)
      throw Error(tr("That looks like an invite to one project. Paste it on the Projects page.").toStdString());
  } catch (const Error& error) {
    return problem_->set_message(display_text(error.what()), Tone::bad);
  }
  problem_->set_message({}, Tone::bad);
  address_->clear();
  model_.change([address](Preferences& preferences) {
    if (std::ranges::count(preferences.project_lists, address) == 0) preferences.project_lists.push_back(address);
  });
  model_.refresh_lists(ListRefresh::all);
}

void ListsCard::refresh() {
  for (const ListView& list : model_.view().lists)
    rows_.get_or_create(list.address, model_, list.address).show_list(list);
  rows_.remove_unused();
}

}  // namespace lullwork
