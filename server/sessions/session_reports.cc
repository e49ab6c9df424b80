#include "server/sessions/session_reports.h"

#include <memory>
#include <utility>
#include <vector>

#include "core/base/status_macros.h"
#include "server/base/names.h"
#include "server/limits.h"
#include "server/store/records.h"

namespace replan::server {
namespace {

constexpr char kSessionPageKind = 's';

// One page of sessions, while each fills in its own slot.
struct SessionPage {
  std::vector<v1::Session> slots;
  // The last name on the page, if more pages follow.
  std::string cursor;
};

v1::ListSessionsResponse BuildListResponse(SessionPage& page) {
  v1::ListSessionsResponse response;
  size_t bytes = 0;
  for (v1::Session& session : page.slots) {
    if (session.name().empty()) continue;
    if (bytes > limits::kPageBytes) {
      page.cursor = response.sessions().rbegin()->name();
      break;
    }
    bytes += session.ByteSizeLong();
    *response.add_sessions() = std::move(session);
  }
  if (!page.cursor.empty()) {
    response.set_next_page_token(
        Page::EncodeToken(kSessionPageKind, page.cursor));
  }
  return response;
}

void FillSlot(const std::string& name, const PlannerBinding* binding,
              v1::Session& slot) {
  if (binding == nullptr || !binding->map()->live()) return;
  DescribeSession(name, binding->map()->name(), binding->GetImage().trip,
                  &slot);
}

void ListLoadedSessions(const SessionTable& table, const Page& page_request,
                        const std::string& map,
                        const Reply<v1::ListSessionsResponse>& reply) {
  auto sessions =
      table.ListAfter(page_request.cursor, map, page_request.size + 1);
  const auto page =
      MakeCompletionBarrier<SessionPage>([reply](SessionPage& complete_page) {
        reply(BuildListResponse(complete_page));
      });
  if (sessions.size() > page_request.size) {
    sessions.pop_back();
    page->cursor = sessions.back()->name();
  }
  page->slots.resize(sessions.size());
  for (size_t i = 0; i < sessions.size(); ++i) {
    sessions[i]->AccessState(
        [page, i, name = sessions[i]->name()](const SessionState& state) {
          FillSlot(name, state.binding(), page->slots[i]);
        });
  }
}

// Replies unless it returns an error.
absl::Status ListStoredSessions(Runtime& runtime, const Page& page_request,
                                const std::string& map,
                                const Reply<v1::ListSessionsResponse>& reply) {
  SharedStore& store = runtime.journal.replica()->store();
  REPLAN_ASSIGN_OR_RETURN(
      auto names,
      store.ListSessionsAfter(page_request.cursor, map, page_request.size + 1));
  SessionPage page;
  if (names.size() > page_request.size) {
    names.pop_back();
    page.cursor = names.back();
  }
  REPLAN_ASSIGN_OR_RETURN(auto stored,
                          store.LoadSessions(names, /*with_records=*/false));
  runtime.background_executor.Post(
      [page, stored = std::move(stored), reply]() mutable {
        for (const StoredSession& session : stored) {
          const auto image = DecodeSession(session);
          if (!image.ok()) return reply(image.status());
          DescribeSession(session.name, session.map, image->trip,
                          &page.slots.emplace_back());
        }
        reply(BuildListResponse(page));
      });
  return absl::OkStatus();
}

}  // namespace

void ListSessionPage(Runtime& runtime, const MapTable& maps,
                     const SessionTable& sessions,
                     const v1::ListSessionsRequest& request,
                     const Reply<v1::ListSessionsResponse>& reply) {
  const auto page_request =
      Page::Parse(kSessionPageKind, request.page_size(), request.page_token());
  if (!page_request.ok()) return reply(page_request.status());
  runtime.journal.WhenCurrent(
      reply,
      [&, page_request = *page_request, map = request.map(), reply] {
        if (!map.empty()) {
          if (const auto found = maps.Find(map); !found.ok())
            return reply(found.status());
        }
        if (runtime.journal.replica() == nullptr) {
          runtime.background_executor.Post(
              [&sessions, page_request, map, reply] {
                ListLoadedSessions(sessions, page_request, map, reply);
              });
        } else if (auto status =
                       ListStoredSessions(runtime, page_request, map, reply);
                   !status.ok()) {
          reply(status);
        }
      },
      /*maps=*/std::vector<std::string>());
}

void FindLayoutConflicts(
    Runtime& runtime, const MapTable& maps, const std::string& map,
    const std::function<void(MapObserver::Notes)>& report) {
  SharedStore& store = runtime.journal.replica()->store();
  const auto names = store.ListSessionsAfter("", map, INT64_MAX);
  if (names.ok() && names->empty()) return;
  auto stored = names.ok() ? store.LoadSessions(*names, /*with_records=*/true)
                           : names.status();
  if (!stored.ok()) {
    return report({absl::StrCat("the sessions could not be checked: ",
                                stored.status().message())});
  }
  runtime.imports.Post([&maps, stored = *std::move(stored), report] {
    for (const StoredSession& session : stored) {
      auto restored = RestoreSession(session, maps, {});
      if (!restored.ok()) continue;
      if (const absl::Status& layout_error = restored->binding->layout_error();
          !layout_error.ok()) {
        restored->notes.emplace_back(layout_error.message());
      }
      report(PrefixSessionNotes(session.name, std::move(restored->notes)));
    }
  });
}

}  // namespace replan::server
