#include "ui/pages/overview/away_card.h"

namespace lullwork {

AwayCard::AwayCard(VolunteerModel& model, AwayTracker& away) : model_(model), away_(away) {
  QPushButton* const dismiss = make_button("dismiss_away", tr("Dismiss"), Emphasis::quiet);
  add({row({{stack({new Label(tr("While you were away"), TextStyle::heading), text_}, 4), 1}, dismiss}, 20)});
  connect(dismiss, &QPushButton::clicked, &away, &AwayTracker::dismiss);
  connect(&away, &AwayTracker::changed, this, &AwayCard::refresh);
}

QString AwayCard::sentences_for(const AwayChange& change) const {
  const ProjectView* const project = model_.project(change.project);
  const QString name = project == nullptr ? QString() : elided(Wording::name_of(*project), 60);
  QStringList sentences;
  if (change.tokens > 0) sentences << tr("Your PC trained %1 on %2 of text.").arg(name, Wording::tokens(change.tokens));
  if (change.tokens <= 0 && !change.has_finished) sentences << tr("The leaderboard of %1 has changed.").arg(name);
  const QString rank = Wording::number(change.rank);
  if (change.rank > 0 && change.rank_before == 0) {
    sentences << tr("You are at rank %1.").arg(rank);
  } else if (change.rank > 0 && change.rank != change.rank_before) {
    sentences << (change.rank < change.rank_before ? tr("You climbed from rank %1 to %2.")
                                                   : tr("You went from rank %1 to %2."))
                     .arg(Wording::number(change.rank_before), rank);
  }
  if (change.has_finished) sentences << tr("%1 has finished.").arg(name);
  return sentences.join(' ');
}

void AwayCard::refresh() {
  QStringList lines;
  for (const AwayChange& change : away_.changes()) lines << sentences_for(change);
  text_->set(lines.join('\n'));
  setHidden(lines.empty());
}

}  // namespace lullwork
