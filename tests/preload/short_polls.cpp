// Preloaded under racecheck. Its workers look for news from the card every 5 ms, and each launch
// waits for them. This makes them look sooner; what they check stays the same.
#include <dlfcn.h>
#include <semaphore.h>

#include <chrono>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
extern "C" int sem_timedwait(sem_t* semaphore, const timespec* deadline) {
  using std::chrono::duration, std::chrono::microseconds, std::chrono::milliseconds,
      std::chrono::nanoseconds, std::chrono::seconds, std::chrono::system_clock;
  constexpr milliseconds kLongestPoll(10);  // a longer wait is a real timeout
  constexpr microseconds kShortPoll(100);
  static const auto wait =
      reinterpret_cast<decltype(&sem_timedwait)>(dlsym(RTLD_NEXT, "sem_timedwait"));

  const nanoseconds now = system_clock::now().time_since_epoch();
  const auto left = duration<double>(deadline->tv_sec) + nanoseconds(deadline->tv_nsec) - now;
  if (left < kShortPoll || left > kLongestPoll) return wait(semaphore, deadline);
  const nanoseconds end = now + kShortPoll;
  const timespec sooner{.tv_sec = end / seconds(1), .tv_nsec = (end % seconds(1)).count()};
  return wait(semaphore, &sooner);
}
