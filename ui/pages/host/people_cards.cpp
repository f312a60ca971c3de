#include "ui/pages/host/people_cards.h"

#include <QClipboard>
#include <QDateTime>
#include <QGuiApplication>

#include "core/protocol/invite_message.h"
#include "ui/widgets/dialogs.h"

namespace lullwork {
namespace {

using Topic = HostModel::Topic;

constexpr size_t listed_invites = 100;
constexpr int64_t day_seconds = 86400;

QString terms_of(const InviteRecord& invite) {
  QStringList parts;
  if (invite.state == "expired") parts << InvitesCard::tr("Expired");
  if (invite.state == "used_up") parts << InvitesCard::tr("Used up");
  if (invite.state == "revoked") parts << InvitesCard::tr("Revoked");
  const QString uses = Wording::number(invite.uses);
  parts << (invite.max_uses ? InvitesCard::tr("%1 of %2 admitted").arg(uses, Wording::number(*invite.max_uses))
                            : InvitesCard::tr("%1 admitted").arg(uses));
  if (invite.expires && invite.state == "valid") {
    const QDateTime end = QDateTime::fromSecsSinceEpoch(*invite.expires);
    parts << InvitesCard::tr("Until %1").arg(QLocale().toString(end, QLocale::ShortFormat));
  }
  return parts.join("  ·  ");
}

}  // namespace

class InviteRow : public QWidget {
 public:
  explicit InviteRow(HostModel& host) {
    setLayout(row({{stack({title_, terms_}, 0), 1}, revoke_}));
    connect(revoke_, &QPushButton::clicked, this, [this, &host] {
      ask(window(),
          {InvitesCard::tr("Revoke %1?").arg(shortened(title_->text(), 60)),
           InvitesCard::tr("It admits nobody new, for good. Those whom it has admitted stay in."),
           InvitesCard::tr("Revoke"), InvitesCard::tr("Keep")},
          [&host, id = id_] { host.revoke_invite(id); });
    });
  }

  void show_invite(const InviteRecord& invite) {
    id_ = invite.id;
    title_->set(invite.label.empty() ? InvitesCard::tr("Invite %1").arg(invite.id) : shown(invite.label));
    title_->set_tone(invite.state == "valid" ? Tone::normal : Tone::muted);
    terms_->set(terms_of(invite));
    revoke_->setVisible(invite.state == "valid");
    revoke_->setAccessibleDescription(title_->text());
  }

 private:
  int64_t id_ = 0;
  Label* title_ = named(new Label({}, Type::strong), "invite_title");
  Label* terms_ = named(new Label({}, Type::caption, Tone::muted), "invite_terms");
  QPushButton* revoke_ = make_button("revoke", InvitesCard::tr("Revoke…"), Emphasis::quiet);
};

InvitesCard::InvitesCard(VolunteerModel& model, HostModel& host) : host_(host) {
  QPushButton* const make = make_button("make_invite", tr("Make an invite"));
  QPushButton* const copy = make_button("copy_new_link", tr("Copy"), Emphasis::primary);
  invite_only_->setText(tr("Invite-only"));
  link_->setReadOnly(true);
  link_box_ = captioned(link_, tr("Copy it now: the project cannot show it again."), copy);
  QBoxLayout* const words =
      heading(tr("Invites"), tr("An invite with a limit makes the project invite-only. Strangers then see "
                                "its name, progress and leaderboard, and nothing of its data or model."));
  add({row({{words, 1}, invite_only_}, 20), new Columns(130, {captioned(label_), captioned(days_), captioned(uses_)}),
       make, problem_, still_open_, link_box_, rows_.layout(), unlisted_});

  connect(invite_only_, &QCheckBox::clicked, &host, &HostModel::set_invite_only);
  connect(make, &QPushButton::clicked, this, &InvitesCard::create);
  connect(copy, &QPushButton::clicked, this, [this, &model] {
    QGuiApplication::clipboard()->setText(
        QString::fromStdString(invite_message(host_.view().status, link_->text().toStdString())));
    emit model.confirmed(tr("The invite is on the clipboard, ready to send."));
  });
}

void InvitesCard::create() {
  if (host_.busy(Topic::invites)) return;
  InviteTerms terms{.label = typed_text(*label_)};
  if (days_->value() > 0) terms.seconds = whole_number(*days_) * day_seconds;
  if (uses_->value() > 0) terms.uses = whole_number(*uses_);
  host_.create_invite(terms);
}

void InvitesCard::refresh() {
  const HostView& hosted = host_.view();
  if (!host_.busy(Topic::invites)) invite_only_->setChecked(hosted.controls.invite_only);
  problem_->say(host_.problem(Topic::invites), Tone::bad);
  const bool is_open = !hosted.controls.invite_only && !host_.busy(Topic::invites);
  still_open_->say(is_open && !hosted.invites.empty()
                       ? tr("The project is still open to anybody. Whoever has its address can join, read the "
                            "training data and download the model. Switch on Invite-only to close it.")
                       : QString(),
                   Tone::accent);
  show_text(*link_, host_.new_link());
  link_box_->setHidden(host_.new_link().isEmpty());
  const size_t count = hosted.invites.size();
  for (size_t place = 0; place < std::min(count, listed_invites); ++place)
    rows_.keep(std::to_string(place), host_).show_invite(hosted.invites[count - 1 - place]);
  rows_.drop_the_rest();
  unlisted_->set_or_hide(count > listed_invites ? tr("The command lullwork invites lists the older ones too.")
                                                : QString());
}

class PersonRow : public QWidget {
 public:
  explicit PersonRow(HostModel& host) {
    setLayout(row({{stack({name_, facts_}, 0), 1}, hide_name_, ban_}, 2));
    connect(hide_name_, &QPushButton::clicked, this,
            [this, &host] { host.set_name_hidden(person_.key, !person_.name_hidden); });
    connect(ban_, &QPushButton::clicked, this, [this, &host] {
      if (is_shut_out()) return host.set_banned(person_.key, false);
      ask(window(),
          {VolunteersCard::tr("Ban %1?").arg(shortened(name_->text(), 60)),
           VolunteersCard::tr("They get no more units, and leave the leaderboards. Anybody can come back under a new "
                              "key, unless the project is invite-only."),
           VolunteersCard::tr("Ban"), VolunteersCard::tr("Cancel")},
          [&host, key = person_.key] { host.set_banned(key, true); });
    });
  }

  void show_person(const Person& person) {
    person_ = person;
    name_->set(shown(person.team.empty() ? person.name : person.name + "  ·  " + person.team));
    name_->set_tone(person.banned ? Tone::muted : Tone::normal);
    QStringList facts;
    if (person.banned) facts << VolunteersCard::tr("Banned");
    if (person.at_work) facts << VolunteersCard::tr("At work");
    if (person.standing == "quarantined") facts << VolunteersCard::tr("Quarantined after a failed audit");
    if (person.standing == "probation") facts << VolunteersCard::tr("Newcomer");
    facts << VolunteersCard::tr("%1 tokens").arg(Wording::number(person.earned_tokens));
    if (person.pending_tokens > 0)
      facts << VolunteersCard::tr("%1 pending").arg(Wording::number(person.pending_tokens));
    facts << VolunteersCard::tr("Key %1").arg(shown(person.key.substr(0, 8)));
    facts_->set(facts.join("  ·  "));
    hide_name_->setText(person.name_hidden ? VolunteersCard::tr("Show name") : VolunteersCard::tr("Hide name"));
    ban_->setText(is_shut_out() ? VolunteersCard::tr("Let back in") : VolunteersCard::tr("Ban…"));
    for (QPushButton* const button : {hide_name_, ban_}) button->setAccessibleDescription(name_->text());
  }

 private:
  bool is_shut_out() const { return person_.banned || person_.standing == "quarantined"; }

  Person person_;
  Label* name_ = named(new Label({}, Type::strong), "person_name");
  Label* facts_ = named(new Label({}, Type::caption, Tone::muted), "person_facts");
  QPushButton* hide_name_ = make_button("hide_name", {}, Emphasis::quiet);
  QPushButton* ban_ = make_button("ban", {}, Emphasis::quiet);
};

VolunteersCard::VolunteersCard(HostModel& host) : host_(host) {
  search_->setFixedWidth(230);
  empty_->say(tr("Nobody has joined yet"), tr("A volunteer shows here with their first unit."));
  add({row({{new Label(tr("Volunteers"), Type::heading), 1}, search_}), problem_, rows_.layout(), unlisted_, empty_});
  connect(search_, &QLineEdit::textEdited, this,
          [this](const QString& text) { host_.search_volunteers(text.trimmed()); });
}

void VolunteersCard::refresh() {
  const HostView& hosted = host_.view();
  const int64_t listed = std::ssize(hosted.volunteers);
  problem_->say(host_.problem(Topic::volunteers), Tone::bad);
  for (int64_t place = 0; place < listed; ++place)
    rows_.keep(std::to_string(place), host_).show_person(hosted.volunteers[place]);
  rows_.drop_the_rest();
  unlisted_->set_or_hide(
      listed < hosted.volunteer_count
          ? tr("%1 of %2 shown").arg(Wording::number(listed), Wording::number(hosted.volunteer_count))
          : QString());
  search_->setVisible(hosted.volunteer_count > 0);
  empty_->setVisible(hosted.volunteer_count == 0);
}

}  // namespace lullwork
