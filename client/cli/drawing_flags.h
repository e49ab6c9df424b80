#ifndef REPLAN_CLIENT_CLI_DRAWING_FLAGS_H_
#define REPLAN_CLIENT_CLI_DRAWING_FLAGS_H_

#include <string>

#include "client/common/command.h"
#include "client/common/context.h"
#include "client/draw/map_projection.h"

namespace replan::cli {

struct DrawingFlags {
  bool is_requested() const { return as_text || !picture.empty(); }
  // Draws what the flags request. With JSON output, text goes to standard
  // error.
  absl::Status Draw(const Context& context, const MapProjection& projection,
                    const Scene& scene) const;

  bool as_text = false;
  std::string picture;
};

void AddDrawingFlags(const Command& command, DrawingFlags& flags);

}  // namespace replan::cli

#endif  // REPLAN_CLIENT_CLI_DRAWING_FLAGS_H_
