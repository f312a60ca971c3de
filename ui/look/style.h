// Draws Qt's controls in Lullwork's manner. Unlike a style sheet, it costs nothing when a page is built.
#pragma once

#include <QStyle>

namespace lullwork {

enum class Emphasis : uint8_t { normal, primary, quiet };

// The property of a button that holds its Emphasis.
constexpr const char* emphasis_property = "emphasis";

QStyle* make_style();

// Without an edge colour it has no edge.
void paint_rounded(QPainter& painter, const QRectF& area, double radius, const QBrush& fill, const QColor& edge = {},
                   double edge_width = 1);
void paint_focus_ring(QPainter& painter, const QRectF& area, double radius);

}  // namespace lullwork
