#include "ui/pages/overview/submodels_card.h"

#include "core/base/text/text.h"
#include "ui/pages/page.h"

namespace lullwork {

namespace {

constexpr int64_t experts_per_page = 16;

QString title_of(const Contender& contender) {
  switch (contender.role) {
    case ContenderRole::winner:
      return SubmodelsCard::tr("The evolved merge");
    case ContenderRole::average:
      return SubmodelsCard::tr("The uniform average");
    case ContenderRole::base:
      return SubmodelsCard::tr("The base: %1").arg(display_text(contender.name));
    case ContenderRole::parent:
    case ContenderRole::unknown:
      break;
  }
  return display_text(contender.name);
}

}  // namespace

class SubmodelRow : public QWidget {
 public:
  SubmodelRow() {
    number_->setFixedWidth(fontMetrics().horizontalAdvance("0000"));
    facts_->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Preferred);
    setLayout(row({number_, {name_, 1}, facts_}));
    layout()->setContentsMargins(0, 3, 0, 3);
  }

  void show_submodel(const QString& number, const QString& name, const QStringList& facts, bool highlighted) {
    number_->set_or_hide(number);
    name_->set(name);
    name_->set_tone(highlighted ? Tone::accent : Tone::normal);
    facts_->set(Wording::fact_line(facts));
  }

 private:
  Label* number_ = new Label({}, TextStyle::body, Tone::muted);
  Label* name_ = named(new Label(), "member_name");
  Label* facts_ = named(new Label({}, TextStyle::body, Tone::muted), "member_facts");
};

SubmodelsCard::SubmodelsCard() {
  page_->setMinimumWidth(150);
  add({row({{stack({title_, note_}, 0), 1}, page_}), rows_.layout()});
  connect(page_, &QComboBox::activated, this, &SubmodelsCard::show_experts);
}

void SubmodelsCard::show_status(const ProjectStatus& status) {
  experts_ = status.experts;
  setHidden(experts_.empty() && status.contenders.empty());
  const int64_t count = std::ssize(experts_);
  std::vector<Choice> pages;
  for (int64_t first = 0; first < count; first += experts_per_page) {
    pages.push_back(
        {QString::number(first),
         tr("%1 to %2").arg(Wording::number(first + 1), Wording::number(std::min(count, first + experts_per_page)))});
  }
  page_->setVisible(pages.size() > 1);
  set_choices(*page_, std::move(pages));
  experts_.empty() ? show_contenders(status) : show_experts();
}

void SubmodelsCard::show_experts() {
  title_->set(tr("Experts"));
  note_->set(tr("Each expert is a model that learns one kind of text. These words are typical of its kind."));
  const int64_t first = std::max(0, page_->currentIndex()) * experts_per_page;
  for (int64_t i = first; i < std::min(std::ssize(experts_), first + experts_per_page); ++i) {
    const ExpertStatus& expert = experts_[i];
    QStringList facts;
    if (expert.at_work) facts << tr("Training now");
    if (expert.first_loss && expert.loss && expert.tokens > 0)
      facts << tr("Loss %1 to %2").arg(Wording::decimal(*expert.first_loss, 3), Wording::decimal(*expert.loss, 3));
    const double done = static_cast<double>(expert.tokens) / std::max(1.0, static_cast<double>(expert.target_tokens));
    facts << tr("%1%").arg(Wording::decimal(100 * done, 0));
    rows_.get_or_create(std::to_string(i - first))
        .show_submodel(Wording::number(i + 1),
                       expert.words.empty() ? tr("No typical words") : display_text(joined(expert.words, ", ")), facts,
                       expert.at_work);
  }
  rows_.remove_unused();
}

void SubmodelsCard::show_contenders(const ProjectStatus& status) {
  title_->set(status.confirmed().value_or(false) ? tr("The winner is confirmed") : tr("The winner is not confirmed"));
  note_->set(tr("The loss is measured on text that only the owner has. Lower is better."));
  for (size_t i = 0; i < status.contenders.size(); ++i) {
    const Contender& each = status.contenders[i];

    rows_.get_or_create(std::to_string(i)).show_submodel({}, title_of(each), {Wording::decimal(each.loss, 3)}, i == 0);
  }
  rows_.remove_unused();
}

}  // namespace lullwork
