// This QStyle draws Qt's controls in Lullwork's look. Unlike a style sheet, it costs nothing when a page is built.
#pragma once

#include <QStyle>

namespace lullwork {

enum class Emphasis : uint8_t { normal, primary, quiet };

// A button keeps its Emphasis in the Qt property of this name.
constexpr const char* emphasis_property = "emphasis";

QStyle* make_style();

// The rectangle has an outline only if `edge` is a valid colour.
void paint_rounded(QPainter& painter, const QRectF& area, double radius, const QBrush& fill, const QColor& edge = {},
                   double edge_width = 1);
void paint_focus_ring(QPainter& painter, const QRectF& area, double radius);

}  // namespace lullwork
