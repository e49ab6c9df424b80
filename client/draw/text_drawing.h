#ifndef REPLAN_CLIENT_DRAW_TEXT_DRAWING_H_
#define REPLAN_CLIENT_DRAW_TEXT_DRAWING_H_

#include <string>

#include "client/draw/map_projection.h"
#include "client/draw/scene.h"

namespace replan::cli {

// The scene as lines of ASCII, shrunk to fit `columns` by `rows`. A grid that
// fits gets one character for each cell: # wall, ? unknown, X closed, ~ changed
// cost, . former route, * route, S start, V via, G goal. Several trips are
// distinguished by letter: A at the start, a along the route, @ at the goal.
std::string DrawAsText(const MapProjection& projection, const Scene& scene,
                       int columns, int rows, bool colour);

}  // namespace replan::cli

#endif  // REPLAN_CLIENT_DRAW_TEXT_DRAWING_H_
