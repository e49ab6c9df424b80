#include "server/sessions/session_subscribers.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "google/protobuf/arena.h"
#include "proto/wire.h"
#include "server/limits.h"

namespace replan::server {
namespace {

EventStream::Result EncodeResult(Answer& answer, bool in_full,
                                 bool force_lifted) {
  // Fits a route of about a hundred corners without heap allocation.
  constexpr size_t kArenaBytes = 12'288;
  alignas(8) std::array<char, kArenaBytes> space;
  google::protobuf::Arena arena(space.data(), space.size());
  auto& event =
      *google::protobuf::Arena::CreateMessage<v1::SessionEvent>(&arena);
  if (in_full) {
    wire::ToProto(answer.route(), event.mutable_route());
    if (force_lifted) event.mutable_route()->set_commitment_lifted(true);
  } else {
    wire::ToProto(answer.summary(), event.mutable_unchanged());
  }
  return {event.SerializeAsString(), in_full};
}

using AnsweredStreams = absl::InlinedVector<const EventStream*, 2>;

// Returns false if `answered` has the stream already.
bool AddStream(const EventStream& stream, AnsweredStreams& answered) {
  if (std::ranges::find(answered, &stream) != answered.end()) return false;
  answered.push_back(&stream);
  return true;
}

Metrics::Counter GetEventCounter(v1::Reason reason) {
  if (reason == v1::REASON_UPDATE) return Metrics::Counter::kAnswers;
  return reason == v1::REASON_IMPROVED ? Metrics::Counter::kImprovedPushes
                                       : Metrics::Counter::kCostPushes;
}

}  // namespace

void Requester::Reject(const std::string& session, const absl::Status& status,
                       Metrics& metrics) const {
  if (reply) return reply(status);
  if (!ticket.stream()) return;
  metrics.stream_updates().Count(status.code());
  ticket.stream()->EnqueueError(session, sequence, v1::REASON_UPDATE, status);
}

void SessionSubscribers::Add(Requester requester) {
  if (const auto& stream = requester.ticket.stream();
      stream && stream != stream_) {
    if (IsDisplaced(requester)) displaced_.reset();
    RefreshLiftedFlag();
    stream_ = stream;
    sent_.reset();
  }
  if (requester.reply || requester.ticket.stream()) {
    requesters_.push_back(std::move(requester));
  }
}

bool SessionSubscribers::PruneAndCheckActive() {
  if (stream_ && !stream_->open()) DetachStream();
  std::erase_if(requesters_, [&](const Requester& requester) {
    if (const auto& stream = requester.ticket.stream()) {
      return stream != stream_ && !stream->open();
    }
    if (!requester.call.cancelled()) return false;
    requester.reply(absl::CancelledError());
    return true;
  });
  return stream_ != nullptr || !requesters_.empty();
}

bool SessionSubscribers::StreamLacksRoute() const {
  return !sent_ || lifted_flag_ == LiftedFlag::kPending ||
         stream_->HasQueuedRoute(session_);
}

bool SessionSubscribers::NeedsWholeRoute() const {
  return (stream_ && StreamLacksRoute()) ||
         std::ranges::any_of(requesters_, [&](const Requester& requester) {
           return requester.reply || requester.ticket.stream() != stream_;
         });
}

void SessionSubscribers::RetainLiftedFlag() {
  if (stream_ && (StreamLacksRoute() || !sent_->commitment_lifted)) {
    lifted_flag_ = LiftedFlag::kPending;
  }
}

void SessionSubscribers::RefreshLiftedFlag() {
  if (lifted_flag_ != LiftedFlag::kQueued) return;
  lifted_flag_ = stream_ && stream_->HasQueuedRoute(session_)
                     ? LiftedFlag::kPending
                     : LiftedFlag::kNone;
}

void SessionSubscribers::PublishRoute(Answer& answer, const Planner& planner,
                                      const std::string& map, uint64_t sequence,
                                      v1::Reason reason) {
  // Newest first, so that a stream gets one answer, to its last update.
  AnsweredStreams answered;
  for (auto requester = requesters_.rbegin(); requester != requesters_.rend();
       ++requester) {
    if (requester->reply) {
      v1::GetSessionResponse response;
      wire::ToProto(answer.route(), response.mutable_route());
      if (requester->include_session) {
        DescribeSession(session_, map, planner.trip(false),
                        response.mutable_session());
      }
      requester->reply(std::move(response));
      continue;
    }
    EventStream& stream = *requester->ticket.stream();
    if (AddStream(stream, answered)) {
      Send(stream, answer, requester->sequence, v1::REASON_UPDATE);
    }
    metrics_.stream_updates().Count(absl::StatusCode::kOk);
    metrics_.stream_updates().ObserveLatency(requester->call.arrival);
  }
  requesters_.clear();
  // A change that only tightens the bound has not affected the vehicle.
  if (const std::optional<double> bound = answer.summary().bound;
      sent_ && reason == v1::REASON_COSTS_CHANGED && bound > 1.0 &&
      bound < sent_->bound) {
    sent_->bound = bound;
  }
  if (stream_ && AddStream(*stream_, answered) &&
      (!sent_ || lifted_flag_ == LiftedFlag::kPending ||
       !IsSameAnswer(*sent_, answer.summary()))) {
    Send(*stream_, answer, sequence, reason);
  }
}

void SessionSubscribers::Send(EventStream& stream, Answer& answer,
                              uint64_t sequence, v1::Reason reason) {
  const bool is_own = &stream == stream_.get();
  if (is_own) RefreshLiftedFlag();
  const RouteSummary& summary = answer.summary();
  const bool route_unchanged =
      is_own && !StreamLacksRoute() && sent_->serial == summary.serial &&
      (sent_->commitment_lifted || !summary.commitment_lifted);
  const bool force_lifted = is_own && lifted_flag_ == LiftedFlag::kPending;
  EventStream::Result result =
      EncodeResult(answer, !route_unchanged, force_lifted);
  if (result.bytes.size() > limits::kResponseBytes) {
    // The client would end the stream, for all of its sessions.
    return SendFailure(
        stream,
        absl::ResourceExhaustedError(absl::StrCat(
            "the route takes ", result.bytes.size(),
            " bytes, over a stream's limit of 4 MiB; turn off every_cell, or "
            "fetch it with GetSession")),
        sequence);
  }
  if (is_own) sent_ = summary;
  if (force_lifted) lifted_flag_ = LiftedFlag::kQueued;
  metrics_.Count(GetEventCounter(reason));
  stream.EnqueueResult(session_, sequence, reason, std::move(result));
}

void SessionSubscribers::SendFailure(EventStream& stream,
                                     const absl::Status& status,
                                     uint64_t sequence) {
  if (&stream == stream_.get()) {
    RefreshLiftedFlag();
    sent_.reset();
  }
  stream.DropQueuedRoute(session_);
  stream.EnqueueError(session_, sequence, v1::REASON_COSTS_CHANGED, status);
}

void SessionSubscribers::PublishError(const absl::Status& status,
                                      uint64_t sequence) {
  AnsweredStreams answered;
  for (auto requester = requesters_.rbegin(); requester != requesters_.rend();
       ++requester) {
    if (requester->reply) {
      requester->reply(status);
      continue;
    }
    EventStream& stream = *requester->ticket.stream();
    if (AddStream(stream, answered)) {
      SendFailure(stream, status, requester->sequence);
    }
    metrics_.stream_updates().Count(status.code());
  }
  requesters_.clear();
  if (stream_ && AddStream(*stream_, answered)) {
    SendFailure(*stream_, status, sequence);
  }
}

void SessionSubscribers::DetachStream() {
  stream_.reset();
  sent_.reset();
}

void SessionSubscribers::DisplaceStream() {
  if (stream_) displaced_ = stream_;
  DetachStream();
}

bool SessionSubscribers::IsDisplaced(const Requester& requester) const {
  return requester.ticket.stream() &&
         requester.ticket.stream() == displaced_.lock();
}

void SessionSubscribers::EndStreams(const absl::Status& status) {
  if (stream_) stream_->Abort(status);
  for (const Requester& requester : requesters_) {
    if (requester.ticket.stream()) requester.ticket.stream()->Abort(status);
  }
}

void DescribeSession(const std::string& name, const std::string& map,
                     const Trip& trip, v1::Session* out) {
  out->set_name(name);
  out->set_map(map);
  if (trip.position) wire::ToProto(*trip.position, out->mutable_position());
  wire::ToProto(trip.goals, out->mutable_goals());
  wire::ToProto(trip.via, out->mutable_via());
  if (trip.options) wire::ToProto(*trip.options, out->mutable_options());
  if (trip.commitment && !trip.commitment->empty()) {
    out->mutable_commitment()->mutable_edges()->Add(trip.commitment->begin(),
                                                    trip.commitment->end());
  }
}

}  // namespace replan::server
