#ifndef REPLAN_CLIENT_FLEET_DEMO_RENDERER_H_
#define REPLAN_CLIENT_FLEET_DEMO_RENDERER_H_

#include <memory>
#include <string>
#include <vector>

#include "client/common/context.h"
#include "client/common/terminal.h"
#include "client/draw/map_projection.h"

namespace replan::cli {

// Shows a running demonstration. In a terminal it redraws one frame in place;
// elsewhere it prints the key frames and never pauses; as JSON it shows
// nothing.
class DemoRenderer {
 public:
  DemoRenderer(const Context& context, const MapProjection& projection);

  // Leaves the last frame where it is, and starts a new one under the heading.
  void StartSection(const std::string& heading);
  // Adds a line under the next frame.
  void AddLine(const std::string& line) { lines_.push_back(line); }
  void Show(const Scene& scene, bool key_frame);

 private:
  const MapProjection& projection_;
  Screen screen_;
  bool silent_;
  std::vector<std::string> lines_;
  // In lines, of the frame that is on the screen.
  int height_ = 0;
};

}  // namespace replan::cli

#endif  // REPLAN_CLIENT_FLEET_DEMO_RENDERER_H_
