#pragma once

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <vector>

namespace perrin::cpu {

/// Runs task(0) ... task(count - 1) on the OpenMP threads, and passes on an exception.
///
/// Each thread starts on the same share every time, so its data stay in its own cache, and then
/// helps the others, so that a dense cluster or a busy core holds nobody up.
template <class Task>
void parallel_for(int count, Task task) {
  const int threads = omp_get_max_threads();
  if (threads == 1 || count <= 1) {
    for (int i = 0; i < count; ++i) task(i);
    return;
  }
  struct alignas(64) Share {
    std::atomic<int> next;
    int end;
  };
  std::vector<Share> shares(threads);
  for (int t = 0; t < threads; ++t) {
    shares[t].next = t == 0 ? 0 : shares[t - 1].end;
    shares[t].end = static_cast<int>(static_cast<std::ptrdiff_t>(count) * (t + 1) / threads);
  }
  std::exception_ptr failure;
#pragma omp parallel
  try {
    for (int offset = 0; offset < threads; ++offset) {
      Share& share = shares[(omp_get_thread_num() + offset) % threads];
      while (share.next.load(std::memory_order_relaxed) < share.end) {
        if (const int i = share.next++; i < share.end) task(i);
      }
    }
  } catch (...) {
#pragma omp critical
    failure = std::current_exception();
  }
  if (failure) std::rethrow_exception(failure);
}

/// term(0) + ... + term(count - 1), added in that order however many threads there are.
template <class T, class Term>
T parallel_sum(int count, Term term) {
  std::vector<T> terms(count);
  parallel_for(count, [&](int i) { terms[i] = term(i); });
  T sum{};
  for (const T& each : terms) sum += each;
  return sum;
}

inline int ranges_in(std::size_t count, std::size_t size) {
  return static_cast<int>((count + size - 1) / size);
}

/// Runs task(begin, end) over consecutive ranges of at most `size`.
template <class Index, class Task>
void parallel_ranges(Index count, int size, Task task) {
  parallel_for(ranges_in(count, size), [&](int range) {
    const Index begin = static_cast<Index>(range) * size;
    task(begin, std::min<Index>(begin + size, count));
  });
}

inline constexpr int kParticlesPerTask = 1024;
/// How many particles ahead a loop asks for data that it reaches out of order.
inline constexpr int kPrefetchDistance = 16;

}  // namespace perrin::cpu
