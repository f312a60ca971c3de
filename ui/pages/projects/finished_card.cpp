#include "ui/pages/projects/finished_card.h"

#include "ui/pages/page.h"
#include "ui/pages/projects/project_card.h"
#include "ui/widgets/fields.h"

namespace lullwork {
namespace {

QString share_text(const FinishedProject& record) {
  const std::optional<double> share = record.share();
  return share ? FinishedCard::tr("%1%").arg(QLocale().toString(100 * *share, 'g', 3)) : QString();
}

QString rank_text(const FinishedProject& record) {
  return record.rank > 0 ? FinishedCard::tr("#%1").arg(Wording::number(record.rank)) : QString();
}

}  // namespace

FinishedCard::FinishedCard(VolunteerModel& model, PublicKey key)
    : model_(model), key_(std::move(key)), saver_(new ModelSaver(model, key_)) {
  setObjectName("project_" + QString::fromStdString(key_.hex()));
  QPushButton* const picture = make_button("share_picture", tr("Share a picture…"), Emphasis::quiet);
  auto* const state = named(new Label(tr("Finished"), TextStyle::strong, Tone::good), "project_state");
  for (TextBox* const box : {first_sample_, last_sample_}) box->setFixedHeight(10 * box->fontMetrics().lineSpacing());
  add({row({icon_, {stack({name_, thanks_}, 0), 1}, state}, 14), new Columns(150, {share_, rank_, tokens_}),
       new Columns(230, {captioned(first_sample_), captioned(last_sample_)}),
       new Columns(390,
                   {as_widget(row({chat_, saver_->button(), LayoutItem::spacer()})),
                    as_widget(row({LayoutItem::spacer(), picture, leave_}, 2))},
                   4),
       saver_, model_note_});
  connect(chat_, &QPushButton::clicked, this, [this] { emit model_.chat_wanted(QString::fromStdString(key_.hex())); });
  connect(picture, &QPushButton::clicked, this, &FinishedCard::share);
  connect(leave_, &QPushButton::clicked, this, [this] { ask_to_leave(model_, this, key_); });
}

void FinishedCard::show_record(const FinishedProject& record) {
  name_->set(display_text(record.status.name));
  setAccessibleName(name_->text());
  icon_->show_project(name_->text(), record.icon);
  thanks_->set(record.practice
                   ? tr("Well done! Your PC trained this model all by itself.")
                   : tr("Thank you! You helped to finish this project on %1.").arg(Wording::day(record.day)));
  share_->set(share_text(record),
              record.share() ? tr("of all the training") : tr("The project went offline too soon to say."));
  rank_->set(rank_text(record), record.rank > 0 ? tr("of %1").arg(Wording::number(record.ranked)) : QString());
  tokens_->set(Wording::rounded(static_cast<double>(record.tokens)), tr("tokens, which are words or pieces of words"));
  show_samples(record.status);
  show_model(record);
  leave_->setVisible(model_.project(key_) != nullptr);
}

void FinishedCard::show_samples(const ProjectStatus& status) {
  const std::pair samples(status.first_sample, status.sample);
  if (std::exchange(shown_samples_, samples) != samples) {
    first_sample_->setPlainText(readable_sample(status.first_sample));
    last_sample_->setPlainText(readable_sample(status.sample));
  }
  first_sample_->parentWidget()->setHidden(status.first_sample.empty());
  last_sample_->parentWidget()->setHidden(status.sample.empty());
}

void FinishedCard::show_model(const FinishedProject& record) {
  const KeptModelView* const copy = kept_model_of(key_, model_.view());
  const ProjectView* const project = model_.project(key_);
  const bool can_be_had = record.status.has_model() && (copy != nullptr || project != nullptr);
  chat_->setVisible(can_be_had);
  saver_->show_project(record.status);
  if (!can_be_had) saver_->button()->hide();
  if (copy != nullptr && copy->finished) {
    model_note_->set(tr("The model is on this PC, and stays yours after the project's server has gone."));
  } else {
    model_note_->set(tr("The final model is not on this PC yet. Save it while the project's server is still online."));
  }
  model_note_->setVisible(can_be_had);
}

void FinishedCard::share() {
  const FinishedProject* const record = record_of(key_, model_.view());
  if (record == nullptr) return;
  const QString name = display_text(model_.view().preferences.profile.name);
  SharedFigures figures{name_->text(),
                        name.isEmpty() ? tr("I helped to train this language model.")
                                       : tr("%1 helped to train this language model.").arg(name),
                        {{Wording::rounded(static_cast<double>(record->tokens)), tr("tokens of text")}}};
  if (record->share()) figures.figures.emplace_back(share_text(*record), tr("of all the training"));
  if (record->rank > 0)
    figures.figures.emplace_back(rank_text(*record), tr("rank among %1").arg(Wording::number(record->ranked)));
  share_picture(model_, this, figures);
}

}  // namespace lullwork
