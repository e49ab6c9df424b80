#include "client/session_ledger.h"

#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "client/places.h"

namespace replan::client_test {
namespace {

class Ledger : public testing::Test {
 protected:
  static v1::SessionUpdate MakePositionUpdate(int x) {
    v1::SessionUpdate update;
    update.set_session("a");
    *update.mutable_position() = client::AtCell(x, 0);
    return update;
  }

  static v1::SessionUpdate MakeClosureUpdate() {
    v1::SessionUpdate update;
    update.set_session("a");
    update.add_changes()->set_blocked(true);
    return update;
  }

  void Add(v1::SessionUpdate update, bool offline = false) {
    ASSERT_TRUE(ledger_.Add(std::move(update), offline).ok());
  }

  void Answer(uint64_t sequence, bool is_error = false,
              v1::Reason reason = v1::REASON_UPDATE) {
    v1::SessionEvent event;
    event.set_session("a");
    event.set_sequence(sequence);
    event.set_reason(reason);
    if (is_error) event.mutable_error()->set_code(3);
    ledger_.AcknowledgeUpdates(event);
  }

  // Each update as its sequence, then "@" and its position's x.
  std::string FormatSentUpdates() {
    v1::NavigateRequest request;
    ledger_.TakeUnsent(request);
    std::string text;
    for (const v1::SessionUpdate& update : request.updates()) {
      absl::StrAppend(&text, text.empty() ? "" : " ", update.sequence());
      if (!update.has_position()) continue;
      absl::StrAppend(&text, "@", update.position().cell().x());
    }
    return text;
  }

  client::SessionLedger ledger_;
};

TEST_F(Ledger, ResendsOnlyWhatWasNotAnswered) {
  for (const int x : {10, 20, 30}) Add(MakePositionUpdate(x));
  EXPECT_EQ(FormatSentUpdates(), "1@10 2@20 3@30");
  Answer(2);
  EXPECT_EQ(ledger_.unanswered(), 1);
  ledger_.Rewind();
  EXPECT_EQ(FormatSentUpdates(), "3@30");
}

TEST_F(Ledger, ARefusalAnswersOnlyItsOwnUpdate) {
  Add(MakeClosureUpdate());
  Add(MakePositionUpdate(20));
  FormatSentUpdates();
  Answer(2, true);
  ledger_.Rewind();
  EXPECT_EQ(FormatSentUpdates(), "1");
}

TEST_F(Ledger, APushedErrorConfirmsTheUpdateWithItsSequence) {
  for (const v1::Reason reason :
       {v1::REASON_COSTS_CHANGED, v1::REASON_IMPROVED}) {
    ledger_.Forget("a");
    Add(MakePositionUpdate(10));
    FormatSentUpdates();
    Answer(1, true, reason);
    EXPECT_EQ(ledger_.unanswered(), 0);
    ledger_.Rewind();
    EXPECT_EQ(FormatSentUpdates(), "1@10");
  }
}

TEST_F(Ledger, ResumesAtTheLastAcceptedPosition) {
  Add(MakePositionUpdate(10));
  Add(MakePositionUpdate(-1));
  Add(MakeClosureUpdate());
  FormatSentUpdates();
  Answer(1);
  Answer(2, true);
  ledger_.Rewind();
  EXPECT_EQ(FormatSentUpdates(), "1@10 3");
}

TEST_F(Ledger, ResumesOnceTheResentPositionIsRefused) {
  Add(MakePositionUpdate(10));
  FormatSentUpdates();
  Answer(1);
  Add(MakePositionUpdate(-1));
  Add(MakeClosureUpdate());
  ledger_.Rewind();
  EXPECT_EQ(FormatSentUpdates(), "2@-1 3");
  Answer(2, true);
  EXPECT_FALSE(ledger_.has_unsent());
  Answer(3);
  EXPECT_EQ(FormatSentUpdates(), "3@10");
  Answer(3);
  EXPECT_FALSE(ledger_.has_unsent());
}

TEST_F(Ledger, ResumesNeitherARefusedNorAForgottenSession) {
  Add(MakePositionUpdate(10));
  FormatSentUpdates();
  Answer(1, true);
  ledger_.Rewind();
  EXPECT_FALSE(ledger_.has_unsent());

  Add(MakePositionUpdate(10));
  ledger_.Forget("a");
  ledger_.Rewind();
  EXPECT_FALSE(ledger_.has_unsent());
  EXPECT_EQ(ledger_.unanswered(), 0);
}

TEST_F(Ledger, AnEarlierClientsSequenceAnswersNothing) {
  Add(MakeClosureUpdate());
  FormatSentUpdates();
  Answer(900);
  EXPECT_EQ(ledger_.unanswered(), 1);
}

TEST_F(Ledger, OfflineKeepsEveryChangeButOnlyTheNewestPosition) {
  for (const auto& update :
       {MakePositionUpdate(1), MakePositionUpdate(2), MakeClosureUpdate(),
        MakePositionUpdate(3), MakePositionUpdate(4)}) {
    Add(update, true);
  }
  EXPECT_EQ(FormatSentUpdates(), "2@2 3 5@4");
}

TEST_F(Ledger, OfflineKeepsEveryPositionOnTheWayToAViaPoint) {
  v1::SessionUpdate first = MakePositionUpdate(1);
  *first.add_via() = client::AtCell(2, 0);
  for (const auto& update :
       {first, MakePositionUpdate(2), MakePositionUpdate(3)})
    Add(update, true);
  EXPECT_EQ(FormatSentUpdates(), "1@1 2@2 3@3");
}

TEST_F(Ledger, RejectsANonIncreasingSequence) {
  v1::SessionUpdate update = MakePositionUpdate(1);
  update.set_sequence(7);
  Add(update);
  EXPECT_TRUE(absl::IsInvalidArgument(ledger_.Add(update, false).status()));
  EXPECT_EQ(ledger_.Add(MakePositionUpdate(2), false).value(), 8);
}

TEST_F(Ledger, SplitsALongQueueInOrder) {
  for (int x = 0; x < 2'500; ++x) Add(MakePositionUpdate(x));
  uint64_t last = 0;
  int messages = 0;
  for (; ledger_.has_unsent(); ++messages) {
    v1::NavigateRequest request;
    ledger_.TakeUnsent(request);
    for (const auto& update : request.updates()) {
      ASSERT_EQ(update.sequence(), ++last);
    }
  }
  EXPECT_EQ(last, 2'500);
  EXPECT_GT(messages, 1);
}

}  // namespace
}  // namespace replan::client_test
