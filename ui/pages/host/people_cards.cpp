#include "ui/pages/host/people_cards.h"

#include <QDateTime>

#include "ui/pages/page.h"
#include "ui/widgets/dialogs.h"

namespace lullwork {
namespace {

using Operation = HostModel::Operation;

constexpr size_t listed_invites = 100;
constexpr int64_t day_seconds = 86400;

QString terms_of(const InviteRecord& invite) {
  QStringList parts;
  if (invite.state == InviteState::expired) parts << InvitesCard::tr("Expired");
  if (invite.state == InviteState::used_up) parts << InvitesCard::tr("Used up");
  if (invite.state == InviteState::revoked) parts << InvitesCard::tr("Revoked");
  const QString uses = Wording::number(invite.uses);
  parts << (invite.max_uses ? InvitesCard::tr("%1 of %2 joined").arg(uses, Wording::number(*invite.max_uses))
                            : InvitesCard::tr("%1 joined").arg(uses));
  if (invite.expires && invite.state == InviteState::valid) {
    const QDateTime end = QDateTime::fromSecsSinceEpoch(*invite.expires);
    parts << InvitesCard::tr("Until %1").arg(QLocale().toString(end, QLocale::ShortFormat));
  }
  return Wording::fact_line(parts);
}

}  // namespace

class InviteRow : public QWidget {
 public:
  explicit InviteRow(HostModel& host) {
    setLayout(row({{stack({title_, terms_}, 0), 1}, revoke_}));
    connect(revoke_, &QPushButton::clicked, this, [this, &host] {
      ask(window(),
          {InvitesCard::tr("Revoke %1?").arg(elided(title_->text(), 60)),
           InvitesCard::tr(
               "Nobody will be able to join with this invite again. People who have already joined can stay."),
           InvitesCard::tr("Revoke"), InvitesCard::tr("Keep")},
          [&host, id = id_] { host.revoke_invite(id); });
    });
  }

  void show_invite(const InviteRecord& invite) {
    id_ = invite.id;
    title_->set(invite.label.empty() ? InvitesCard::tr("Invite %1").arg(invite.id) : display_text(invite.label));
    title_->set_tone(invite.state == InviteState::valid ? Tone::normal : Tone::muted);
    terms_->set(terms_of(invite));
    revoke_->setVisible(invite.state == InviteState::valid);
    revoke_->setAccessibleDescription(title_->text());
  }

 private:
  int64_t id_ = 0;
  Label* title_ = named(new Label({}, TextStyle::strong), "invite_title");
  Label* terms_ = named(new Label({}, TextStyle::caption, Tone::muted), "invite_terms");
  QPushButton* revoke_ = make_button("revoke", InvitesCard::tr("Revoke…"), Emphasis::quiet);
};

InvitesCard::InvitesCard(VolunteerModel& model, HostModel& host) : host_(host) {
  QPushButton* const make = make_button("make_invite", tr("Create an invite"));
  QPushButton* const copy = make_button("copy_new_link", tr("Copy"), Emphasis::primary);
  invite_only_->setText(tr("Invite-only"));

  link_box_ = as_widget(stack({Label::paragraph(tr("Copy the new invite now, because it cannot be shown again.")),
                               link_behind_buttons(link_, copy)}));
  QBoxLayout* const words =
      heading(tr("Invites"), tr("An invite with a limit makes the project invite-only. Strangers then see its name, "
                                "progress and leaderboard, and nothing of its data or model."));
  add({row({{words, 1}, invite_only_}, 20), new Columns(130, {captioned(label_), captioned(days_), captioned(uses_)}),
       make, problem_, still_open_, link_box_, rows_.layout(), unlisted_});

  connect(invite_only_, &QCheckBox::clicked, &host, &HostModel::set_invite_only);
  connect(make, &QPushButton::clicked, this, &InvitesCard::create);
  connect(copy, &QPushButton::clicked, this,
          [this, &model] { copy_invite(model, host_.view().status, link_->text().toStdString()); });
}

void InvitesCard::create() {
  if (host_.busy(Operation::invites)) return;
  InviteTerms terms{.label = typed_text(*label_)};
  if (days_->value() > 0) terms.seconds = whole_number(*days_) * day_seconds;
  if (uses_->value() > 0) terms.uses = whole_number(*uses_);
  host_.create_invite(terms);
}

void InvitesCard::refresh() {
  const HostView& hosted = host_.view();
  if (!host_.busy(Operation::invites)) invite_only_->setChecked(hosted.controls.invite_only);
  problem_->set_message(host_.problem(Operation::invites), Tone::bad);
  const bool is_open = !hosted.controls.invite_only && !host_.busy(Operation::invites);
  still_open_->set_message(is_open && !hosted.invites.empty()
                               ? tr("The project is still open to anybody. Whoever has its address can join, read the "
                                    "training data and download the model. Switch on Invite-only to close it.")
                               : QString(),
                           Tone::accent);
  show_text(*link_, host_.new_link());
  link_box_->setHidden(host_.new_link().isEmpty());
  const size_t count = hosted.invites.size();
  for (size_t index = 0; index < std::min(count, listed_invites); ++index)
    rows_.get_or_create(std::to_string(index), host_).show_invite(hosted.invites[count - 1 - index]);
  rows_.remove_unused();
  unlisted_->set_or_hide(count > listed_invites ? tr("The command lullwork invites lists the older ones too.")
                                                : QString());
}

class VolunteerRow : public QWidget {
 public:
  explicit VolunteerRow(HostModel& host) {
    setLayout(row({{stack({name_, facts_}, 0), 1}, hide_name_, ban_}, 2));
    connect(hide_name_, &QPushButton::clicked, this,
            [this, &host] { host.set_name_hidden(volunteer_.key, !volunteer_.name_hidden); });
    connect(ban_, &QPushButton::clicked, this, [this, &host] {
      if (is_blocked()) return host.set_banned(volunteer_.key, false);
      ask(window(),
          {VolunteersCard::tr("Ban %1?").arg(elided(name_->text(), 60)),
           VolunteersCard::tr("They will get no more work, and will be removed from the leaderboards. Unless the "
                              "project is invite-only, they could come back with a new ID."),
           VolunteersCard::tr("Ban"), VolunteersCard::tr("Cancel")},
          [&host, key = volunteer_.key] { host.set_banned(key, true); });
    });
  }

  void show_volunteer(const VolunteerRecord& volunteer) {
    volunteer_ = volunteer;
    name_->set(display_text(volunteer.team.empty() ? volunteer.name : volunteer.name + "  ·  " + volunteer.team));
    name_->set_tone(volunteer.banned ? Tone::muted : Tone::normal);
    QStringList facts;
    if (volunteer.banned) facts << VolunteersCard::tr("Banned");
    if (volunteer.at_work) facts << VolunteersCard::tr("Training now");
    if (volunteer.standing == Standing::quarantined) facts << VolunteersCard::tr("Held back after wrong results");
    if (volunteer.standing == Standing::probation) facts << VolunteersCard::tr("Newcomer");
    facts << VolunteersCard::tr("%1 tokens").arg(Wording::number(volunteer.earned_tokens));
    if (volunteer.pending_tokens > 0)
      facts << VolunteersCard::tr("%1 being checked").arg(Wording::number(volunteer.pending_tokens));
    facts << VolunteersCard::tr("ID %1").arg(display_text(volunteer.key.hex().substr(0, 8)));
    facts_->set(Wording::fact_line(facts));
    hide_name_->setText(volunteer.name_hidden ? VolunteersCard::tr("Show name") : VolunteersCard::tr("Hide name"));
    ban_->setText(is_blocked() ? VolunteersCard::tr("Let back in") : VolunteersCard::tr("Ban…"));
    for (QPushButton* const button : {hide_name_, ban_}) button->setAccessibleDescription(name_->text());
  }

 private:
  bool is_blocked() const { return volunteer_.banned || volunteer_.standing == Standing::quarantined; }

  VolunteerRecord volunteer_;
  Label* name_ = named(new Label({}, TextStyle::strong), "person_name");
  Label* facts_ = named(new Label({}, TextStyle::caption, Tone::muted), "person_facts");
  QPushButton* hide_name_ = make_button("hide_name", {}, Emphasis::quiet);
  QPushButton* ban_ = make_button("ban", {}, Emphasis::quiet);
};

VolunteersCard::VolunteersCard(HostModel& host) : host_(host) {
  search_->setFixedWidth(230);
  empty_->set_message(tr("Nobody has joined yet"),
                      tr("Volunteers appear here once they take their first piece of work."));
  add({row({{new Label(tr("Volunteers"), TextStyle::heading), 1}, search_}), problem_, rows_.layout(), unlisted_,
       empty_});
  connect(search_, &QLineEdit::textEdited, this,
          [this](const QString& text) { host_.search_volunteers(text.trimmed()); });
}

void VolunteersCard::refresh() {
  const HostView& hosted = host_.view();
  const int64_t listed = std::ssize(hosted.volunteers);
  problem_->set_message(host_.problem(Operation::volunteers), Tone::bad);
  for (int64_t index = 0; index < listed; ++index)
    rows_.get_or_create(std::to_string(index), host_).show_volunteer(hosted.volunteers[index]);
  rows_.remove_unused();
  unlisted_->set_or_hide(
      listed < hosted.volunteer_count
          ? tr("%1 of %2 shown").arg(Wording::number(listed), Wording::number(hosted.volunteer_count))
          : QString());
  search_->setVisible(hosted.volunteer_count > 0);
  empty_->setVisible(hosted.volunteer_count == 0);
}

}  // namespace lullwork
