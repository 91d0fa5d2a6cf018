#include "app/io/background_writer.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <future>
#include <numeric>
#include <stdexcept>
#include <vector>

namespace perrin {
namespace {

TEST(BackgroundWriter, CompletesItsJobsInOrderEvenIfItIsOnlyDestroyed) {
  std::vector<int> done;
  {
    BackgroundWriter writer(4);
    for (int i = 0; i < 100; ++i) writer.submit([&done, i] { done.push_back(i); });
  }
  std::vector<int> expected(100);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(done, expected);
}

TEST(BackgroundWriter, WorksOnAnotherThreadWithoutBeingWaitedFor) {
  std::promise<std::thread::id> worker;
  BackgroundWriter writer(1);
  writer.submit([&] { worker.set_value(std::this_thread::get_id()); });
  EXPECT_NE(worker.get_future().get(), std::this_thread::get_id());
}

TEST(BackgroundWriter, NeverFallsFurtherBehindThanItsCapacity) {
  constexpr int kCapacity = 3;
  std::atomic<int> done = 0;
  BackgroundWriter writer(kCapacity);
  for (int submitted = 1; submitted <= 1000; ++submitted) {
    writer.submit([&done] {
      std::this_thread::yield();
      ++done;
    });
    ASSERT_LE(submitted - done, kCapacity + 1);
  }
}

TEST(BackgroundWriter, ReportsAFailureAndDropsTheJobsAfterIt) {
  int done = 0;
  BackgroundWriter writer(2);
  writer.submit([&done] { ++done; });
  writer.submit([] { throw std::range_error("disk full"); });
  for (int i = 0; i < 10; ++i) writer.submit([&done] { ++done; });
  EXPECT_THROW(writer.rethrow_failure(), std::range_error);
  EXPECT_THROW(writer.finish(), std::range_error);
  EXPECT_EQ(done, 1);
}

}  // namespace
}  // namespace perrin
