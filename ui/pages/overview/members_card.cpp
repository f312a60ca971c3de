#include "ui/pages/overview/members_card.h"

#include "core/base/text/text.h"
#include "ui/pages/page.h"

namespace lullwork {

constexpr int64_t page_experts = 16;

class MemberRow : public QWidget {
 public:
  MemberRow() {
    number_->setFixedWidth(fontMetrics().horizontalAdvance("0000"));
    facts_->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Preferred);
    setLayout(row({number_, {name_, 1}, facts_}));
    layout()->setContentsMargins(0, 3, 0, 3);
  }

  void show_member(const QString& number, const QString& name, const QStringList& facts, bool stands_out) {
    number_->set_or_hide(number);
    name_->set(name);
    name_->set_tone(stands_out ? Tone::accent : Tone::normal);
    facts_->set(facts.join("  ·  "));
  }

 private:
  Label* number_ = new Label({}, Type::body, Tone::muted);
  Label* name_ = named(new Label(), "member_name");
  Label* facts_ = named(new Label({}, Type::body, Tone::muted), "member_facts");
};

MembersCard::MembersCard() {
  page_->setMinimumWidth(150);
  add({row({{stack({title_, note_}, 0), 1}, page_}), rows_.layout()});
  connect(page_, &QComboBox::activated, this, &MembersCard::show_experts);
}

void MembersCard::show_status(const ProjectStatus& status) {
  experts_ = status.experts;
  setHidden(experts_.empty() && status.contenders.empty());
  const int64_t count = std::ssize(experts_);
  std::vector<Choice> pages;
  for (int64_t first = 0; first < count; first += page_experts) {
    pages.push_back(
        {QString::number(first),
         tr("%1 to %2").arg(Wording::number(first + 1), Wording::number(std::min(count, first + page_experts)))});
  }
  page_->setVisible(pages.size() > 1);
  set_choices(*page_, std::move(pages));
  experts_.empty() ? show_contenders(status) : show_experts();
}

void MembersCard::show_experts() {
  title_->set(tr("Experts"));
  note_->set(tr("Each learns one cluster of the data. These words tell it from the others."));
  const int64_t first = std::max(0, page_->currentIndex()) * page_experts;
  for (int64_t at = first; at < std::min(std::ssize(experts_), first + page_experts); ++at) {
    const ExpertStatus& expert = experts_[at];
    QStringList facts;
    if (expert.at_work) facts << tr("At work");
    if (expert.first_loss && expert.loss && expert.tokens > 0)
      facts << tr("Loss %1 to %2").arg(Wording::decimal(*expert.first_loss, 3), Wording::decimal(*expert.loss, 3));
    const double done = static_cast<double>(expert.tokens) / std::max(1.0, static_cast<double>(expert.target_tokens));
    facts << tr("%1%").arg(Wording::decimal(100 * done, 0));
    rows_.keep(std::to_string(at - first))
        .show_member(Wording::number(at + 1),
                     expert.words.empty() ? tr("No word stands out") : shown(joined(expert.words, ", ")), facts,
                     expert.at_work);
  }
  rows_.drop_the_rest();
}

void MembersCard::show_contenders(const ProjectStatus& status) {
  title_->set(status.confirmed().value_or(false) ? tr("The winner is confirmed") : tr("The winner is not confirmed"));
  note_->set(tr("Loss on text that only the owner has. Lower is better."));
  for (size_t at = 0; at < status.contenders.size(); ++at) {
    const Contender& each = status.contenders[at];
    QString name = shown(each.name);
    if (each.role == "winner") name = tr("The evolved merge");
    if (each.role == "average") name = tr("The uniform average");
    if (each.role == "base") name = tr("The base: %1").arg(name);
    rows_.keep(std::to_string(at)).show_member({}, name, {Wording::decimal(each.loss, 3)}, at == 0);
  }
  rows_.drop_the_rest();
}

}  // namespace lullwork
