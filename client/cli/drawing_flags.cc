#include "client/cli/drawing_flags.h"

#include <unistd.h>

#include <iostream>

#include "client/common/terminal.h"
#include "client/draw/picture.h"
#include "client/draw/text_drawing.h"

namespace replan::cli {

absl::Status DrawingFlags::Draw(const Context& context,
                                const MapProjection& projection,
                                const Scene& scene) const {
  if (as_text) {
    const Screen screen =
        GetScreen(context.json ? STDERR_FILENO : STDOUT_FILENO);
    (context.json ? std::cerr : std::cout) << DrawAsText(
        projection, scene, screen.columns, screen.rows - 2, screen.colour);
  }
  if (picture.empty()) return absl::OkStatus();
  return WritePicture(projection, {&scene, 1}, picture);
}

void AddDrawingFlags(const Command& command, DrawingFlags& flags) {
  command.Switch("--draw", "Draw it in the terminal", flags.as_text);
  command.Option("--picture", "FILE.png", "Draw it as a picture",
                 flags.picture);
}

}  // namespace replan::cli
