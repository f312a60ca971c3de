#include "ui/look/style.h"

#include <QAbstractItemView>
#include <QPainter>
#include <QProxyStyle>
#include <QStyleOption>

#include "ui/look/theme.h"

namespace lullwork {
namespace {

constexpr double control_radius = 8;

bool is(const QStyleOption& option, QStyle::StateFlag flag) { return option.state.testFlag(flag); }

bool has_key_focus(const QStyleOption& option) {
  return is(option, QStyle::State_HasFocus) && is(option, QStyle::State_KeyboardFocusChange);
}

Emphasis emphasis_of(const QWidget* widget) {
  return widget == nullptr ? Emphasis::normal : static_cast<Emphasis>(widget->property(emphasis_property).toInt());
}

void paint_button(QPainter& painter, const QStyleOption& option, Emphasis emphasis) {
  const Colours& set = colours();
  const bool enabled = is(option, QStyle::State_Enabled);
  const bool hovered = enabled && is(option, QStyle::State_MouseOver);
  const bool checked = is(option, QStyle::State_On);
  QColor fill = emphasis == Emphasis::primary && enabled ? set.accent : set.raised;
  if (checked) fill = mixed(set.card, set.accent, 0.18F);
  if (is(option, QStyle::State_Sunken)) {
    fill = mixed(fill, set.window, 0.25F);
  } else if (hovered && emphasis != Emphasis::quiet) {
    fill = mixed(fill, set.text, 0.1F);
  }
  QRectF area = option.rect;
  if (has_key_focus(option)) {
    paint_focus_ring(painter, area, control_radius);
    area.adjust(3, 3, -3, -3);
  }
  if (emphasis == Emphasis::quiet && !hovered && !checked) return;
  QColor edge = emphasis == Emphasis::normal && enabled ? mixed(set.raised, set.outline, 0.35F) : QColor();
  if (checked) edge = set.accent;
  paint_rounded(painter, area, control_radius - (has_key_focus(option) ? 3 : 0), fill, edge);
}

void paint_field(QPainter& painter, const QStyleOption& option) {
  const Colours& set = colours();
  const bool focused = is(option, QStyle::State_HasFocus);
  const QColor edge = is(option, QStyle::State_Enabled) ? set.outline : set.border;
  paint_rounded(painter, option.rect, control_radius, mixed(set.card, set.window, 0.5F), focused ? set.accent : edge,
                focused ? 2 : 1);
}

// Every check box is drawn as a switch.
void paint_switch(QPainter& painter, const QStyleOption& option) {
  const Colours& set = colours();
  const bool on = is(option, QStyle::State_On);
  const QRectF track = QRectF(option.rect).adjusted(3, 3, -3, -3);
  const double radius = track.height() / 2;
  painter.save();
  if (!is(option, QStyle::State_Enabled)) painter.setOpacity(0.45);
  if (has_key_focus(option)) paint_focus_ring(painter, option.rect, radius + 3);
  paint_rounded(painter, track, radius, on ? set.accent : set.raised, on ? QColor() : set.outline);
  const QRectF knob(on ? track.right() - track.height() : track.left(), track.top(), track.height(), track.height());
  paint_rounded(painter, knob.adjusted(4, 4, -4, -4), radius - 4, on ? set.on_accent : set.muted);
  painter.restore();
}

void paint_bar(QPainter& painter, const QRectF& area, double share) {
  const double radius = area.height() / 2;
  paint_rounded(painter, area, radius, colours().raised);
  if (share <= 0) return;
  const QSizeF filled(std::max(area.height(), area.width() * share), area.height());
  paint_rounded(painter, {area.topLeft(), filled}, radius, colours().accent);
}

void paint_arrow(QPainter& painter, const char* name, QPointF centre) {
  paint_icon(painter, name, {centre - QPointF(7, 7), QSizeF(14, 14)}, colours().muted);
}

void paint_slider(QPainter& painter, const QStyleOption& option, const QRectF& handle) {
  const QRectF track(option.rect.left(), handle.center().y() - 2.5, option.rect.width(), 5);
  const QRectF knob(handle.center() - QPointF(7, 7), QSizeF(14, 14));
  painter.save();
  if (!is(option, QStyle::State_Enabled)) painter.setOpacity(0.45);
  paint_bar(painter, track, (handle.center().x() - track.left()) / track.width());
  paint_rounded(painter, knob, 7, colours().accent);
  if (has_key_focus(option)) paint_focus_ring(painter, knob.adjusted(-3, -3, 3, 3), 10);
  painter.restore();
}

class Style : public QProxyStyle {
 public:
  Style() : QProxyStyle("Fusion") {}

  void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                     const QWidget* widget) const override {
    switch (element) {
      case PE_PanelButtonCommand:
        return paint_button(*painter, *option, emphasis_of(widget));
      case PE_IndicatorCheckBox:
        return paint_switch(*painter, *option);
      case PE_PanelLineEdit:
        // The line edit inside a spin box has no frame of its own.
        if (const auto* frame = qstyleoption_cast<const QStyleOptionFrame*>(option); frame && frame->lineWidth > 0)
          paint_field(*painter, *option);
        return;
      case PE_FrameFocusRect:
        if (qobject_cast<const QAbstractItemView*>(widget) != nullptr && has_key_focus(*option))
          paint_focus_ring(*painter, option->rect, 4);
        return;
      default:
        return QProxyStyle::drawPrimitive(element, option, painter, widget);
    }
  }

  void drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                   const QWidget* widget) const override {
    const auto* const button = qstyleoption_cast<const QStyleOptionButton*>(option);
    if (element == CE_PushButtonLabel && button != nullptr && is(*option, State_Enabled)) {
      QStyleOptionButton tinted = *button;
      if (emphasis_of(widget) == Emphasis::primary) tinted.palette.setColor(QPalette::ButtonText, colours().on_accent);
      if (emphasis_of(widget) == Emphasis::quiet) tinted.palette.setColor(QPalette::ButtonText, colours().accent);
      return QProxyStyle::drawControl(element, &tinted, painter, widget);
    }
    if (const auto* bar = qstyleoption_cast<const QStyleOptionProgressBar*>(option); bar && element == CE_ProgressBar)
      return paint_bar(*painter, bar->rect, bar->progress / std::max(1.0, static_cast<double>(bar->maximum)));
    if (element == CE_HeaderSection || element == CE_HeaderEmptyArea) {
      painter->fillRect(option->rect, colours().card);
      return painter->fillRect(option->rect.adjusted(0, option->rect.height() - 1, 0, 0), colours().border);
    }
    QProxyStyle::drawControl(element, option, painter, widget);
  }

  void drawComplexControl(ComplexControl control, const QStyleOptionComplex* option, QPainter* painter,
                          const QWidget* widget) const override {
    const auto part = [&](SubControl which) { return QRectF(subControlRect(control, option, which, widget)); };
    switch (control) {
      case CC_ComboBox:
        paint_field(*painter, *option);
        return paint_arrow(*painter, "down", part(SC_ComboBoxArrow).center() - QPointF(4, 0));
      case CC_SpinBox:
        paint_field(*painter, *option);
        paint_arrow(*painter, "up", part(SC_SpinBoxUp).center() + QPointF(-3, 2));
        return paint_arrow(*painter, "down", part(SC_SpinBoxDown).center() + QPointF(-3, -2));
      case CC_Slider:
        return paint_slider(*painter, *option, part(SC_SliderHandle));
      case CC_ScrollBar: {
        const bool in_list = widget != nullptr && widget->parent() != nullptr &&
                             qobject_cast<const QAbstractItemView*>(widget->parent()->parent()) != nullptr;
        painter->fillRect(option->rect, in_list ? colours().card : colours().window);
        return paint_rounded(*painter, part(SC_ScrollBarSlider).adjusted(3, 3, -3, -3), 3,
                             is(*option, State_MouseOver) ? colours().muted : colours().outline);
      }
      default:
        return QProxyStyle::drawComplexControl(control, option, painter, widget);
    }
  }

  QSize sizeFromContents(ContentsType type, const QStyleOption* option, const QSize& contents,
                         const QWidget* widget) const override {
    const QSize usual = QProxyStyle::sizeFromContents(type, option, contents, widget);
    const int height = option == nullptr ? 0 : std::max(34, option->fontMetrics.height() + 14);
    if (type == CT_PushButton) return {contents.width() + 28, height};
    if (type == CT_LineEdit || type == CT_ComboBox || type == CT_SpinBox) return {usual.width() + 16, height};
    if (type == CT_MenuItem || type == CT_ItemViewItem) return usual + QSize(8, 8);
    return usual;
  }

  QRect subElementRect(SubElement element, const QStyleOption* option, const QWidget* widget) const override {
    const QRect usual = QProxyStyle::subElementRect(element, option, widget);
    if (element == SE_CheckBoxClickRect) return option->rect;
    return element == SE_LineEditContents ? usual.adjusted(7, 0, -7, 0) : usual;
  }

  QRect subControlRect(ComplexControl control, const QStyleOptionComplex* option, SubControl part,
                       const QWidget* widget) const override {
    const QRect usual = QProxyStyle::subControlRect(control, option, part, widget);
    return control == CC_ComboBox && part == SC_ComboBoxEditField ? usual.adjusted(6, 0, -4, 0) : usual;
  }

  int pixelMetric(PixelMetric metric, const QStyleOption* option, const QWidget* widget) const override {
    // This metric sets the padding of a table's cells.
    if (metric == PM_FocusFrameHMargin && qobject_cast<const QAbstractItemView*>(widget) != nullptr) return 7;
    switch (metric) {
      case PM_HeaderMargin:
        return 8;
      case PM_IndicatorWidth:
        return 44;
      case PM_IndicatorHeight:
        return 26;
      case PM_ScrollBarExtent:
        return 12;
      case PM_SliderLength:
      case PM_SliderThickness:
        return 22;
      default:
        return QProxyStyle::pixelMetric(metric, option, widget);
    }
  }

  int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                QStyleHintReturn* details) const override {
    if (hint == SH_ComboBox_Popup || hint == SH_DialogButtonBox_ButtonsHaveIcons || hint == SH_EtchDisabledText)
      return 0;
    return QProxyStyle::styleHint(hint, option, widget, details);
  }
};

}  // namespace

QStyle* make_style() { return new Style(); }

void paint_rounded(QPainter& painter, const QRectF& area, double radius, const QBrush& fill, const QColor& edge,
                   double edge_width) {
  const double inset = edge.isValid() ? edge_width / 2 : 0;
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(edge.isValid() ? QPen(edge, edge_width) : QPen(Qt::NoPen));
  painter.setBrush(fill);
  painter.drawRoundedRect(area.adjusted(inset, inset, -inset, -inset), radius - inset, radius - inset);
  painter.restore();
}

void paint_focus_ring(QPainter& painter, const QRectF& area, double radius) {
  paint_rounded(painter, area, radius, Qt::NoBrush, colours().text, 2);
}

}  // namespace lullwork
