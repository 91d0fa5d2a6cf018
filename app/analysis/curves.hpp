#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "app/analysis/estimate.hpp"

// Functions of a distance or a wave number, averaged over frames.
namespace perrin {

struct PairCurve {
  int first = 0;  ///< a type
  int second = 0;
  std::vector<Estimate> values;
};

/// Only the points that had samples.
struct Curves {
  std::vector<double> x;
  std::vector<Estimate> all;
  std::vector<PairCurve> by_pair;  ///< first <= second, and only where there are such pairs
};

/// The groups of particles that get partial curves: the types, unless there are too many.
class Groups {
 public:
  static constexpr std::size_t kMostTypes = 8;

  Groups(std::span<const int> type_of, std::size_t types);

  [[nodiscard]] bool are_types() const { return are_types_; }
  [[nodiscard]] int size() const { return static_cast<int>(counts_.size()); }
  [[nodiscard]] int of(std::size_t particle) const { return group_of_[particle]; }
  [[nodiscard]] double count(int group) const { return static_cast<double>(counts_[group]); }
  [[nodiscard]] double particles() const { return static_cast<double>(group_of_.size()); }

 private:
  bool are_types_;
  std::vector<int> group_of_;
  std::vector<std::size_t> counts_;
};

/// Averages samples over frames, with errors from 16 to 32 blocks of consecutive frames.
class CurveAverage {
 public:
  CurveAverage(const Groups& groups, int points);

  void start_frame();
  /// One sample, over all particles.
  void add(int point, double x, double value);
  /// One sample for two groups, in either order.
  void add_partial(int point, int first, int second, double value);
  /// Both, from the sums over pairs of particles as [group][group]. The total is divided by N, and
  /// a partial sum by sqrt(N_a N_b).
  void add_pair_sums(int point, double x, const Groups& groups, std::span<const double> sums);

  [[nodiscard]] Curves curves() const;

 private:
  using Block = std::vector<BlockSum>;  ///< [series][point]

  [[nodiscard]] int series_of(int first, int second) const;
  void add_to(int series, int point, double value);
  [[nodiscard]] Estimate mean(int series, int point) const;

  int groups_;
  bool reports_pairs_;
  int points_;
  std::vector<Block> blocks_;
  std::size_t frames_ = 0;
  std::size_t frames_in_block_ = 1;
};

}  // namespace perrin
