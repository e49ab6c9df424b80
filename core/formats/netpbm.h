#ifndef REPLAN_CORE_FORMATS_NETPBM_H_
#define REPLAN_CORE_FORMATS_NETPBM_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "core/formats/image.h"

namespace replan {

// PBM, PGM and PPM, as text or binary. Not PAM, on whose bad headers the
// library leaks memory.
bool IsNetpbm(std::string_view content);
absl::StatusOr<GreyImage> DecodeNetpbm(std::string_view content);

}  // namespace replan

#endif  // REPLAN_CORE_FORMATS_NETPBM_H_
