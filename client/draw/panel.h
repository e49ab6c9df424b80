#ifndef REPLAN_CLIENT_DRAW_PANEL_H_
#define REPLAN_CLIENT_DRAW_PANEL_H_

#include "client/draw/map_projection.h"
#include "client/draw/painter.h"
#include "client/draw/scene.h"

namespace replan::cli {

namespace palette {
inline constexpr Colour kPage = Colour::Hex(0xFFFFFF);
inline constexpr Colour kText = Colour::Hex(0x1D2430);
inline constexpr Colour kFaintText = Colour::Hex(0x5B6676);
inline constexpr Colour kFloor = Colour::Hex(0xF5F6F8);
inline constexpr Colour kHighCostFloor = Colour::Hex(0x9AA8BD);
inline constexpr Colour kWall = Colour::Hex(0x46505F);
inline constexpr Colour kUnknown = Colour::Hex(0xCDD2D9);
inline constexpr Colour kLane = Colour::Hex(0x98A2B1);
inline constexpr Colour kLift = Colour::Hex(0xD5DCF5);
inline constexpr Colour kExpandedFirst = Colour::Hex(0xFFDF8A);
inline constexpr Colour kExpandedLast = Colour::Hex(0xF58A3C);
inline constexpr Colour kRoute = Colour::Hex(0x1560E0);
inline constexpr Colour kStart = Colour::Hex(0x12A150);
inline constexpr Colour kGoal = Colour::Hex(0xC2188F);
inline constexpr Colour kClosed = Colour::Hex(0xDC2F3C);
inline constexpr Colour kRepriced = Colour::Hex(0x8B5CF6);
}  // namespace palette

// Draws the map and the scene, without its title and caption.
void DrawPanel(const MapProjection& projection, const Scene& scene,
               const Painter& painter);

}  // namespace replan::cli

#endif  // REPLAN_CLIENT_DRAW_PANEL_H_
