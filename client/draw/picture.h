#ifndef REPLAN_CLIENT_DRAW_PICTURE_H_
#define REPLAN_CLIENT_DRAW_PICTURE_H_

#include <span>
#include <string>

#include "absl/status/status.h"
#include "client/draw/map_projection.h"
#include "client/draw/scene.h"

namespace replan::cli {

// Writes a PNG with a titled panel for each scene, side by side, and a legend.
absl::Status WritePicture(const MapProjection& projection,
                          std::span<const Scene> scenes,
                          const std::string& path);

}  // namespace replan::cli

#endif  // REPLAN_CLIENT_DRAW_PICTURE_H_
