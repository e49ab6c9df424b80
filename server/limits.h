#ifndef REPLAN_SERVER_LIMITS_H_
#define REPLAN_SERVER_LIMITS_H_

#include <cstddef>

#include "server/config.h"

// The server's fixed limits, beside the library's in core/model/limits.h.
namespace replan::limits {

// Any request but CreateMap, as sent and once decoded.
inline constexpr size_t kRequestBytes = 16 * server::kMiB;
inline constexpr size_t kDecodedBytes = 128 * server::kMiB;
// A decoded CreateMap may take this many times --max-upload-mb.
inline constexpr size_t kUploadGrowth = 8;

inline constexpr size_t kUpdatesPerMessage = 50'000;
// Queued for one session. A single stream cannot reach this limit.
inline constexpr size_t kWaitingUpdates = 65'536;

// Fits, with its framing, in the 4 MiB that gRPC clients accept by default.
inline constexpr size_t kResponseBytes = 4 * server::kMiB - 4'096;
inline constexpr size_t kDefaultPageSize = 1'000;
inline constexpr size_t kPageSize = 10'000;
// A page ends with the first item that makes it exceed this size.
inline constexpr size_t kPageBytes = server::kMiB;
inline constexpr size_t kNotes = 1'000;
// Of an error or a note. gRPC clients reject over 8 KiB of escaped status text.
inline constexpr size_t kMessageBytes = 2'000;

}  // namespace replan::limits

#endif  // REPLAN_SERVER_LIMITS_H_
