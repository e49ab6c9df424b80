#include "client/fleet/demo_renderer.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/draw/text_drawing.h"
#include "core/base/text.h"

namespace replan::cli {

DemoRenderer::DemoRenderer(const Context& context,
                           const MapProjection& projection)
    : projection_(projection),
      screen_(GetScreen(STDOUT_FILENO)),
      silent_(context.json) {}

void DemoRenderer::StartSection(const std::string& heading) {
  if (!silent_) std::cout << "\n" << heading << "\n";
  lines_.clear();
  height_ = 0;
}

void DemoRenderer::Show(const Scene& scene, bool key_frame) {
  if (silent_ || !(key_frame || screen_.interactive)) return;
  std::string frame = DrawAsText(projection_, scene, screen_.columns,
                                 screen_.rows - 7, screen_.colour);
  for (const std::string& line : lines_) {
    frame += MakePrintable(line).substr(0, screen_.columns - 1) + "\n";
  }
  const auto height = static_cast<int>(std::ranges::count(frame, '\n'));
  // The cursor cannot go back over what has scrolled away.
  if (!screen_.interactive || height >= screen_.rows) {
    if (key_frame) std::cout << frame << "\n" << std::flush;
    if (key_frame) lines_.clear();
    height_ = 0;
    return;
  }
  if (height_ > 0) frame = absl::StrCat("\x1b[", height_, "F\x1b[J", frame);
  std::cout << frame << std::flush;
  height_ = height;
  absl::SleepFor(absl::Milliseconds(key_frame ? 1'200 : 50));
}

}  // namespace replan::cli
