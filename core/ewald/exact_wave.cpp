// The wave half of the exact sum. The eight modes (+-h, +-k, +-l) span the same functions as the
// eight products of a cosine or a sine along each axis. Sums over particles use those products,
// which are real and separable, and only the multiplier is applied mode by mode.

#include <array>
#include <bit>
#include <cmath>

#include "core/ewald/exact_parts.hpp"
#include "core/math/constants.hpp"

namespace perrin::exact {
namespace {

constexpr int kTileCapacity = 256;
constexpr int kLanes = 4;

/// One value for each particle of a tile. The padding spreads rows over the sets of the cache.
struct alignas(64) Row : std::array<double, kTileCapacity + 8> {};
using VectorRow = std::array<Row, 3>;

/// Signs of (h, k, l) that give every mode or its opposite.
constexpr std::array<Vec3i, 4> kSigns{{{1, 1, 1}, {1, -1, 1}, {-1, 1, 1}, {-1, -1, 1}}};

Vec3d wave_vector(const Box& box, Vec3i mode, Vec3i signs) {
  const Vec3i signed_mode{mode.x * signs.x, mode.y * signs.y, mode.z * signs.z};
  return kTwoPi * box.reciprocal().combine(signed_mode.as<double>());
}

/// The modes inside the cutoff, as lines along l. A column of amplitudes holds, for each line and
/// each l, eight vectors: bits 0, 1 and 2 of the index choose the sine along axes 0, 1 and 2.
struct Modes {
  struct Line {
    int h, k;
    int length;
    std::size_t first_amplitude;
  };

  Modes(const Box& box, double cutoff) {
    for (int axis = 0; axis < 3; ++axis) {
      highest[axis] = static_cast<int>(cutoff * box.lengths()[axis] / kTwoPi);
    }
    const auto is_inside = [&](Vec3i mode) {
      return std::any_of(kSigns.begin(), kSigns.end(), [&](Vec3i signs) {
        return norm(wave_vector(box, mode, signs)) <= cutoff;
      });
    };
    for (int h = 0; h <= highest.x; ++h) {
      for (int k = 0; k <= highest.y; ++k) {
        int length = highest.z + 1;
        while (length > 0 && !is_inside({h, k, length - 1})) --length;
        if (length > 0) lines.push_back({h, k, length, amplitudes});
        amplitudes += 8 * static_cast<std::size_t>(length);
      }
    }
  }

  Vec3i highest{};
  std::vector<Line> lines;
  std::size_t amplitudes = 0;
};

/// The cosines and sines of one tile of particles, and the sums over them.
class TileWaves {
 public:
  explicit TileWaves(const Modes& modes)
      : modes_(modes), along_z_(2 * static_cast<std::size_t>(modes.highest.z + 1)) {
    for (int axis = 0; axis < 3; ++axis) {
      factors_[axis].resize(2 * static_cast<std::size_t>(std::max(modes.highest[axis], 1) + 1));
    }
  }

  template <class ParticleAt>
  void load(const Problem& problem, int count, const ParticleAt& particle_at) {
    count_ = count;
    size_ = (count + kLanes - 1) / kLanes * kLanes;
    for (int i = 0; i < count; ++i) {
      const Vec3d s = problem.box.fractional(problem.position(particle_at(i)));
      for (int axis = 0; axis < 3; ++axis) {
        const double angle = kTwoPi * s[axis];
        const double cosine = std::cos(angle);
        const double sine = std::sin(angle);
        factors_[axis][0][i] = 1;
        factors_[axis][2][i] = cosine;
        factors_[axis][3][i] = sine;
      }
    }
    fill_harmonics();
  }

  /// Adds the products, weighted by the tile's forces, to one column of amplitudes.
  PERRIN_EXACT_LOOP void project(const Vec3d* forces, Vec3d* amplitudes) {
    for (int i = 0; i < size_; ++i) {
      for (int axis = 0; axis < 3; ++axis) along_z_[0][axis][i] = i < count_ ? forces[i][axis] : 0;
    }
    for (std::size_t z = 2; z < along_z_.size(); ++z) {
      for (int axis = 0; axis < 3; ++axis) {
        multiply(along_z_[0][axis], factors_[2][z], along_z_[z][axis]);
      }
    }
    for (const Modes::Line& line : modes_.lines) {
      fill_plane(line);
      Vec3d* out = amplitudes + line.first_amplitude;
      for (int z = 0; z < 2 * line.length; ++z, out += 4) {
        if (z != 1) add_products(along_z_[z], out);  // row 1 is sin 0
      }
    }
  }

  /// Writes the flow of one column of amplitudes at the tile's particles.
  PERRIN_EXACT_LOOP void evaluate(const Vec3d* amplitudes, Vec3d* velocities) {
    VectorRow flow{};
    for (const Modes::Line& line : modes_.lines) {
      fill_plane(line);
      const Vec3d* in = amplitudes + line.first_amplitude;
      for (int z = 0; z < 2 * line.length; ++z, in += 4) {
        for (int axis = 0; axis < 3; ++axis) {
          add_flow({in[0][axis], in[1][axis], in[2][axis], in[3][axis]}, factors_[2][z],
                   flow[axis]);
        }
      }
    }
    for (int i = 0; i < count_; ++i) velocities[i] = {flow[0][i], flow[1][i], flow[2][i]};
  }

 private:
  PERRIN_EXACT_LOOP void fill_harmonics() {
    for (std::vector<Row>& rows : factors_) {
      for (std::size_t n = 4; n < rows.size(); n += 2) {
#pragma omp simd
        for (int i = 0; i < size_; ++i) {
          rows[n][i] = rows[n - 2][i] * rows[2][i] - rows[n - 1][i] * rows[3][i];
          rows[n + 1][i] = rows[n - 1][i] * rows[2][i] + rows[n - 2][i] * rows[3][i];
        }
      }
    }
  }

  PERRIN_PORTABLE void multiply(const Row& a, const Row& b, Row& product) const {
#pragma omp simd
    for (int i = 0; i < size_; ++i) product[i] = a[i] * b[i];
  }

  PERRIN_PORTABLE void fill_plane(const Modes::Line& line) {
    for (int n = 0; n < 4; ++n) {
      multiply(factors_[0][2 * line.h + n % 2], factors_[1][2 * line.k + n / 2], plane_[n]);
    }
  }

  /// Twelve dot products at once, which is as many sums as the registers hold.
  PERRIN_PORTABLE void add_products(const VectorRow& weighted, Vec3d* out) const {
    using Lanes = double __attribute__((vector_size(kLanes * sizeof(double)), may_alias));
    Lanes sums[4][3] = {};  // NOLINT(modernize-avoid-c-arrays): a template drops the attribute
    for (int i = 0; i < size_; i += kLanes) {
      for (int n = 0; n < 4; ++n) {
        for (int axis = 0; axis < 3; ++axis) {
          sums[n][axis] += reinterpret_cast<const Lanes&>(plane_[n][i]) *
                           reinterpret_cast<const Lanes&>(weighted[axis][i]);
        }
      }
    }
    PERRIN_UNROLL
    for (int n = 0; n < 4; ++n) {
      PERRIN_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        const Lanes sum = sums[n][axis];
        out[n][axis] += (sum[0] + sum[2]) + (sum[1] + sum[3]);
      }
    }
  }

  PERRIN_PORTABLE void add_flow(std::array<double, 4> a, const Row& factor, Row& flow) const {
#pragma omp simd
    for (int i = 0; i < size_; ++i) {
      flow[i] += factor[i] * (a[0] * plane_[0][i] + a[1] * plane_[1][i] + a[2] * plane_[2][i] +
                              a[3] * plane_[3][i]);
    }
  }

  std::array<Row, 4> plane_{};  ///< the products along axes 0 and 1 for one line
  const Modes& modes_;
  std::array<std::vector<Row>, 3> factors_;  ///< for each axis: cos 0, sin 0, cos t, sin t, ...
  std::vector<VectorRow> along_z_;           ///< the force times each factor along axis 2
  int count_ = 0;
  int size_ = 0;  ///< count_, rounded up to whole lanes
};

/// Turns the eight source amplitudes of one (h, k, l) into the results', in each column.
void respond(const Box& box, const Response& response, Vec3i mode, std::span<Vec3d> columns,
             std::size_t first, std::size_t stride) {
  constexpr std::array kCosineTerms{0, 3, 5, 6};
  constexpr std::array kSineTerms{1, 2, 4, 7};
  thread_local std::vector<Amplitudes> modes;
  thread_local std::vector<std::array<Vec3d, 8>> results;
  modes.resize(columns.size() / stride);
  results.assign(modes.size(), {});
  // Each sign stands for a mode and its opposite, and a zero index repeats a mode.
  const double weight =
      (mode.x == 0 ? 1 : 2) * (mode.y == 0 ? 1 : 2) * (mode.z == 0 ? 1 : 2) / (4 * box.volume());
  for (int m = 0; m < 4 && mode != Vec3i{}; ++m) {
    // exp(i k.x) is the product of three (cos + i sign sin), so each sine brings i and its sign.
    std::array<double, 8> signs{};
    for (unsigned n = 0; n < 8; ++n) {
      signs[n] = ((n & 1U) != 0 ? kSigns[m].x : 1) * ((n & 2U) != 0 ? kSigns[m].y : 1) *
                 (std::popcount(n) >= 2 ? -1 : 1);
    }
    for (std::size_t c = 0; c < modes.size(); ++c) {
      const Vec3d* eight = &columns[first + c * stride];
      modes[c] = {};
      for (const int n : kCosineTerms) modes[c].cosine += signs[n] * eight[n];
      for (const int n : kSineTerms) modes[c].sine += signs[n] * eight[n];
    }
    response(wave_vector(box, mode, kSigns[m]), modes);
    for (std::size_t c = 0; c < modes.size(); ++c) {
      for (const int n : kCosineTerms) results[c][n] += weight * signs[n] * modes[c].cosine;
      for (const int n : kSineTerms) results[c][n] += weight * signs[n] * modes[c].sine;
    }
  }
  for (std::size_t c = 0; c < modes.size(); ++c) {
    std::ranges::copy(results[c], &columns[first + c * stride]);
  }
}

std::size_t tile_count(std::size_t particles) {
  return (particles + kTileCapacity - 1) / kTileCapacity;
}

int tile_size(std::size_t first, std::size_t particles) {
  return static_cast<int>(std::min<std::size_t>(kTileCapacity, particles - first));
}

std::vector<Vec3d> force_amplitudes(const Problem& problem, const Modes& modes) {
  const auto add_tiles = [&](std::size_t first_tile, std::size_t last_tile, std::span<Vec3d> sums) {
    TileWaves waves(modes);
    for (std::size_t tile = first_tile; tile < last_tile; ++tile) {
      const std::size_t first = tile * kTileCapacity;
      waves.load(problem, tile_size(first, problem.count()), [&](int i) { return first + i; });
      for (std::size_t column = 0; column < problem.columns(); ++column) {
        waves.project(&problem.forces[column * problem.count() + first],
                      &sums[column * modes.amplitudes]);
      }
    }
  };
  return sum_in_slices(tile_count(problem.count()), problem.columns() * modes.amplitudes,
                       add_tiles);
}

std::vector<Vec3d> flow_at_targets(const Problem& problem, const Modes& modes,
                                   std::span<const Vec3d> amplitudes) {
  const std::size_t targets = problem.targets.size();
  const std::size_t columns = amplitudes.size() / modes.amplitudes;
  std::vector<Vec3d> velocities(columns * targets);
#pragma omp parallel for schedule(dynamic) if (tile_count(targets) > 1)
  for (std::size_t first = 0; first < targets; first += kTileCapacity) {
    TileWaves waves(modes);
    waves.load(problem, tile_size(first, targets),
               [&](int i) { return problem.targets[first + i]; });
    for (std::size_t column = 0; column < columns; ++column) {
      waves.evaluate(&amplitudes[column * modes.amplitudes], &velocities[column * targets + first]);
    }
  }
  return velocities;
}

}  // namespace

std::vector<Vec3d> wave_sum(const Problem& problem, const Split& split, std::size_t results,
                            const Response& response) {
  const Modes modes(problem.box, split.wave_cutoff());
  std::vector<Vec3d> amplitudes = force_amplitudes(problem, modes);
  amplitudes.resize(results * modes.amplitudes);
  for (const Modes::Line& line : modes.lines) {
    for (int l = 0; l < line.length; ++l) {
      respond(problem.box, response, {line.h, line.k, l}, amplitudes,
              line.first_amplitude + 8 * static_cast<std::size_t>(l), modes.amplitudes);
    }
  }
  return flow_at_targets(problem, modes, amplitudes);
}

std::vector<Vec3d> wave_half(const Problem& problem, const Split& split) {
  return wave_sum(problem, split, problem.columns(), [&](Vec3d k, std::span<Amplitudes> columns) {
    const double k2 = dot(k, k);
    const double green = (1 - k2 / 3) * split.stokeslet(k2);
    for (Amplitudes& mode : columns) drive_flow(k, green, mode);
  });
}

double wave_cost(const Problem& problem, const Split& split) {
  double amplitudes = 1;
  for (int axis = 0; axis < 3; ++axis) {
    // 1.61^3 = 4 pi / 3
    amplitudes *= 1 + 1.61 * split.wave_cutoff() * problem.box.lengths()[axis] / kTwoPi;
  }
  const double per_column = 0.17 * static_cast<double>(problem.count()) +
                            0.4 * static_cast<double>(problem.targets.size()) + 40;
  return amplitudes * (per_column * static_cast<double>(problem.columns()) + 30);
}

}  // namespace perrin::exact
