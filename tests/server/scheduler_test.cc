#include "server/base/scheduler.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <future>
#include <string>

namespace replan::server {
namespace {

class FunctionTask final : public Task {
 public:
  explicit FunctionTask(std::function<void()> step) : step_(std::move(step)) {}
  void Step(Clock::time_point /*pause_at*/) override { step_(); }

 private:
  std::function<void()> step_;
};

// One worker, blocked in a step until Drain, so that the queues can be set up.
class SchedulerTest : public ::testing::Test {
 protected:
  SchedulerTest() {
    std::promise<void> held;
    Submit({.since = Clock::now()}, [&] {
      held.set_value();
      release_.get_future().wait();
    });
    held.get_future().wait();
  }

  void Submit(const TaskPriority& priority, std::function<void()> step) {
    scheduler_.Submit(std::make_shared<FunctionTask>(std::move(step)),
                      priority);
  }
  void Submit(const TaskPriority& priority, char name) {
    Submit(priority, [this, name] { order_ += name; });
  }
  // The names, in the order that they ran.
  std::string Drain() {
    std::promise<void> done;
    Submit({.background = true}, [&] { done.set_value(); });
    release_.set_value();
    done.get_future().wait();
    scheduler_.Stop();
    return order_;
  }
  // Work that began long ago is scheduled in submission order.
  static TaskPriority MakeDeadlinePriority(int millis) {
    return {.deadline = Clock::now() + std::chrono::milliseconds(millis)};
  }
  static TaskPriority MakeAgedPriority(int millis) {
    return {.since = Clock::now() - std::chrono::milliseconds(millis)};
  }

  SearchMemory memory_{100};
  std::promise<void> release_;
  std::string order_;
  Scheduler scheduler_{1, memory_};
};

TEST_F(SchedulerTest, NearDeadlinesGoFirstWithoutStarvingOtherWork) {
  Submit({.background = true}, 'z');
  Submit(TaskPriority(), 'n');
  for (int i = 0; i < 5; ++i)
    Submit(MakeDeadlinePriority(990 - 50 * i), static_cast<char>('5' - i));
  EXPECT_EQ(Drain(), "123n45z");
}

TEST_F(SchedulerTest, AFarDeadlineIsNotUrgent) {
  Submit(TaskPriority(), 'a');
  Submit(MakeDeadlinePriority(100'000), 'b');
  EXPECT_EQ(Drain(), "ab");
}

TEST_F(SchedulerTest, NewTasksRunBeforeOldOnes) {
  // Unless this thread is delayed between the two for the scheduler's timeout.
  const Clock::time_point start = Clock::now();
  Submit(MakeAgedPriority(10'000), 'b');
  Submit(MakeAgedPriority(0), 'a');
  const bool held_up = Clock::now() - start > std::chrono::milliseconds(5);
  const std::string order = Drain();
  if (held_up) GTEST_SKIP() << "the machine is too busy";
  EXPECT_EQ(order, "ab");
}

TEST_F(SchedulerTest, OverTheMemoryCapTheOldestWorkGoesFirst) {
  SearchMemory::Share share(memory_);
  share.Set(101);
  Submit(MakeAgedPriority(0), 'b');
  Submit(MakeAgedPriority(10'000), 'a');
  EXPECT_EQ(Drain(), "ab");
}

TEST_F(SchedulerTest, ADeadlineIsMetWhileEveryWorkerIsBlocked) {
  std::promise<void> ran;
  Submit(MakeDeadlinePriority(5), [&] { ran.set_value(); });
  EXPECT_EQ(ran.get_future().wait_for(std::chrono::seconds(60)),
            std::future_status::ready);
  Drain();
}

TEST_F(SchedulerTest, AnOverrunBlocksItsOwnGroupAlone) {
  Submit(TaskPriority(), 'a');
  // Each of these overruns too, until the last has run.
  std::promise<void> last_ran;
  const std::shared_future<void> future = last_ran.get_future().share();
  for (TaskGroup group = 1; group <= 5; ++group) {
    Submit({.group = group}, [future] { future.wait(); });
  }
  Submit({.group = 6}, [&] {
    order_ += 'b';
    last_ran.set_value();
  });
  ASSERT_EQ(future.wait_for(std::chrono::seconds(60)),
            std::future_status::ready);
  EXPECT_EQ(Drain(), "ba");
}

TEST_F(SchedulerTest, ADelayedTaskRunsNoSoonerThanItsTime) {
  const Clock::time_point not_before =
      Clock::now() + std::chrono::milliseconds(20);
  std::promise<Clock::time_point> ran_at;
  Submit({.group = 1, .not_before = not_before},
         [&] { ran_at.set_value(Clock::now()); });
  EXPECT_GE(ran_at.get_future().get(), not_before);
  Drain();
}

}  // namespace
}  // namespace replan::server
