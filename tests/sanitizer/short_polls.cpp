// Preloaded under racecheck. Its workers look for news from the card every 5 ms, and each launch
// waits for them. This makes them look sooner; what they check stays the same.
#include <dlfcn.h>
#include <semaphore.h>

#include <chrono>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
extern "C" int sem_timedwait(sem_t* semaphore, const timespec* deadline) {
  using namespace std::chrono;
  constexpr auto kLongestPoll = 10ms;  // a longer wait is a real timeout
  constexpr auto kShortPoll = 100us;
  static const auto wait =
      reinterpret_cast<decltype(&sem_timedwait)>(dlsym(RTLD_NEXT, "sem_timedwait"));

  const nanoseconds now = system_clock::now().time_since_epoch();
  const auto left = duration<double>(deadline->tv_sec) + nanoseconds(deadline->tv_nsec) - now;
  if (left < kShortPoll || left > kLongestPoll) return wait(semaphore, deadline);
  const nanoseconds end = now + kShortPoll;
  const timespec sooner{.tv_sec = end / 1s, .tv_nsec = (end % 1s).count()};
  return wait(semaphore, &sooner);
}
