#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "perrin/kernel.hpp"

// Sums of a Kernel over points in a periodic box. Bad arguments, and options that cannot be met,
// throw std::invalid_argument.
namespace perrin {

using Vector = std::array<double, 3>;
/// Three independent lattice vectors.
using Cell = std::array<Vector, 3>;

struct SumOptions {
  /// From 1e-8 to 1e-2. It bounds the rms error for random sources, as a share of what an rms
  /// source would do at the points' mean spacing.
  double tolerance = 1e-3;
  std::string placement = "auto";  ///< or cpu, hybrid or gpu
  int columns = 1;                 ///< the sets of sources that a call will usually bring
  /// Receives each decision that was taken for the caller.
  std::function<void(const std::string&)> on_note = nullptr;
};

/// What the two kinds of sum share. Making one plans it and measures its error, so it is meant to
/// be kept while the points move.
class Sum {
 public:
  Sum(const Sum&) = delete;
  Sum& operator=(const Sum&) = delete;
  Sum(Sum&&) noexcept;
  Sum& operator=(Sum&&) noexcept;

  /// The same number of points, up to 1e9 cells from the origin.
  void set_positions(std::span<const Vector> positions);

  /// As last measured against an exact sum, in the measure of the tolerance.
  [[nodiscard]] double error() const;
  /// cpu, hybrid or gpu.
  [[nodiscard]] std::string placement() const;

 private:
  friend class ScalarSum;
  friend class FlowSum;
  struct State;

  Sum(std::shared_ptr<const Kernel> kernel, const Cell& cell, std::span<const Vector> positions,
      const SumOptions& options);
  ~Sum();

  std::unique_ptr<State> state_;
};

/// Without screening, a uniform background cancels the sources' total.
class ScalarSum : public Sum {
 public:
  /// Each is laid out as the sources were.
  struct Result {
    std::vector<double> potentials;
    std::vector<Vector> fields;
  };

  ScalarSum(std::shared_ptr<const ScalarKernel> kernel, const Cell& cell,
            std::span<const Vector> positions, const SumOptions& options = {});

  /// Takes one source for each point, or several such columns one after another.
  [[nodiscard]] Result apply(std::span<const double> sources);
};

/// The mean flow is zero.
class FlowSum : public Sum {
 public:
  FlowSum(std::shared_ptr<const FlowKernel> kernel, const Cell& cell,
          std::span<const Vector> positions, const SumOptions& options = {});

  /// The velocities for one force on each point, or for several such columns one after another.
  [[nodiscard]] std::vector<Vector> apply(std::span<const Vector> forces);
};

}  // namespace perrin
