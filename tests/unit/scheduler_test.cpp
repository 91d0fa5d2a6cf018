#include "app/run/scheduler.hpp"

#include <gmock/gmock.h>

#include <mutex>
#include <stdexcept>
#include <thread>

namespace perrin {
namespace {

TEST(Scheduler, TheLongestGoesFirst) {
  std::vector<std::size_t> order;
  schedule(std::vector<Demand>{{2}, {9}, {2}, {5}}, {.cores = 8, .most_at_once = 1},
           [&](std::size_t index, int /*card*/) { order.push_back(index); });
  EXPECT_THAT(order, testing::ElementsAre(1, 3, 0, 2));
}

TEST(Scheduler, NoMoreIsGivenOutThanThereIs) {
  std::vector<Demand> demands(60);
  for (int i = 0; i < 60; ++i) demands[i] = {static_cast<double>(i % 7), 1 + i % 3, 20 * (i % 6)};
  for (const int cards : {1, 2}) {
    std::mutex mutex;
    int threads = 0;
    std::vector<int> percent(cards);
    std::vector<int> times_run(demands.size());
    const auto book = [&](std::size_t index, int card, int count) {
      const std::scoped_lock lock(mutex);
      EXPECT_LE(threads += count * demands[index].threads, 4);
      EXPECT_LE(percent.at(card) += count * demands[index].card_percent, 100);
    };
    schedule(demands, {4, cards}, [&](std::size_t index, int card) {
      book(index, card, 1);
      ++times_run[index];
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      book(index, card, -1);
    });
    EXPECT_THAT(times_run, testing::Each(1));
  }
}

TEST(Scheduler, AnExceptionStopsWhatHasNotBegun) {
  int begun = 0;
  const auto refuse = [&](std::size_t /*index*/, int /*card*/) {
    ++begun;
    throw std::invalid_argument("no");
  };
  EXPECT_THROW(schedule(std::vector<Demand>(3), {}, refuse), std::invalid_argument);
  EXPECT_EQ(begun, 1);
}

}  // namespace
}  // namespace perrin
