// Debian's gRPC is not built with ThreadSanitizer, which therefore cannot see
// how gRPC passes a call from one thread to another. Linked into a sanitized
// server, these interpose on gRPC's functions and annotate that
// synchronization.

#include <dlfcn.h>
#include <grpc/grpc.h>
#include <grpc/support/sync.h>
#include <grpcpp/support/server_callback.h>
#include <sanitizer/tsan_interface.h>

#define REPLAN_REAL(function)                                               \
  [] {                                                                      \
    static const auto real =                                                \
        reinterpret_cast<decltype(&function)>(dlsym(RTLD_NEXT, #function)); \
    return real;                                                            \
  }()

// NOLINTBEGIN(readability-identifier-naming): the names are gRPC's.

// An operation begins before its completion is handled.
grpc_call_error grpc_call_start_batch(grpc_call* call, const grpc_op* ops,
                                      size_t count, void* tag, void* reserved) {
  __tsan_release(tag);
  return REPLAN_REAL(grpc_call_start_batch)(call, ops, count, tag, reserved);
}

grpc_event grpc_completion_queue_next(grpc_completion_queue* queue,
                                      gpr_timespec deadline, void* reserved) {
  const grpc_event event =
      REPLAN_REAL(grpc_completion_queue_next)(queue, deadline, reserved);
  if (event.type == GRPC_OP_COMPLETE) __tsan_acquire(event.tag);
  return event;
}

// gRPC's own locks, under which its queues and executor pass work on.
void gpr_mu_lock(gpr_mu* mutex) {
  REPLAN_REAL(gpr_mu_lock)(mutex);
  __tsan_acquire(mutex);
}

void gpr_mu_unlock(gpr_mu* mutex) {
  __tsan_release(mutex);
  REPLAN_REAL(gpr_mu_unlock)(mutex);
}

int gpr_cv_wait(gpr_cv* condition, gpr_mu* mutex, gpr_timespec deadline) {
  __tsan_release(mutex);
  const int timed_out = REPLAN_REAL(gpr_cv_wait)(condition, mutex, deadline);
  __tsan_acquire(mutex);
  return timed_out;
}

// NOLINTEND(readability-identifier-naming)

// A call ends after all of its callbacks. Each decrements a counter, but the
// last may do so inside the library.
void grpc::internal::ServerCallbackCall::ScheduleOnDone(bool inline_ondone) {
  static const auto real =
      reinterpret_cast<void (*)(ServerCallbackCall*, bool)>(
          dlsym(RTLD_NEXT,
                "_ZN4grpc8internal18ServerCallbackCall14ScheduleOnDoneEb"));
  __tsan_acquire(&callbacks_outstanding_);
  real(this, inline_ondone);
}
