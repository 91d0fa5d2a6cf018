#include "core/ewald/exact_any.hpp"

#include <numeric>
#include <optional>

#include "core/kernels/rpy_pair.hpp"
#include "core/math/cell_grid.hpp"

namespace perrin::exact {
namespace {

/// A wave half in open space, from r = 0 to the cutoff.
class SmoothTable {
 public:
  template <class Function>
  SmoothTable(double cutoff, Function at) : pieces_per_length_(kPieces / cutoff) {
    for (int piece = 0; piece < kPieces; ++piece) {
      pieces_.push_back(
          Piece::fit([&](double t) { return at((piece + (t + 1) / 2) / pieces_per_length_); }));
    }
  }

  PairTensor<double> operator()(double r) const {
    const double place = r * pieces_per_length_;
    const int piece = std::min(static_cast<int>(place), kPieces - 1);
    return pieces_[piece](2 * (place - piece) - 1);
  }

 private:
  static constexpr int kPieces = 24;
  using Piece = TensorPolynomial<double, 11>;

  double pieces_per_length_;
  std::vector<Piece> pieces_;
};

/// Particles sorted into cells that are a few to a cutoff.
class Neighbourhoods {
 public:
  Neighbourhoods(const Problem& problem, double cutoff)
      : problem_(problem),
        grid_(
            CellGrid::covering(problem.box, cutoff / 4, static_cast<double>(problem.count()) / 8)),
        starts_(grid_.count() + 1),
        sites_(problem.count()) {
    const auto cell = [&](std::size_t i) { return grid_.index(site_of(i).cell(grid_.cells)); };
    for (std::size_t i = 0; i < problem.count(); ++i) ++starts_[cell(i)];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (std::size_t i = problem.count(); i-- > 0;) sites_[--starts_[cell(i)]] = site_of(i);
  }

  template <class Visit>
  void for_each_within(std::size_t i, double cutoff, Visit visit) const {
    const SortedCells<double> cells{grid_, problem_.box.vectors(), problem_.box.widths(),
                                    sites_.data(), starts_.data()};
    cells.for_each_within(site_of(i).fraction(), cutoff, 0, 1,
                          [&](int sorted, Vec3d d) { visit(sites_[sorted].id, d); });
  }

 private:
  [[nodiscard]] Site<double> site_of(std::size_t i) const {
    return Site<double>::at(problem_.box.fractional(problem_.position(i)), static_cast<int>(i));
  }

  const Problem& problem_;
  CellGrid grid_;
  std::vector<int> starts_;
  std::vector<Site<double>> sites_;
};

/// Adds pair(i, j, r) over the pairs within the cutoff, or over all of them in open space.
template <class Pair>
void add_pairs(const Problem& problem, bool scalar, double cutoff, Pair pair,
               std::vector<Vec3d>& sums) {
  std::optional<Neighbourhoods> around;
  if (!problem.box.is_open()) around.emplace(problem, cutoff);
  const std::size_t targets = problem.targets.size();
#pragma omp parallel for schedule(dynamic)
  for (std::size_t t = 0; t < targets; ++t) {
    const std::size_t i = problem.targets[t];
    std::vector<Vec3d> own(sums.size() / targets);
    const auto add = [&](std::size_t j, Vec3d d) {
      const PairTensor<double> tensor = pair(i, j, norm(d));
      for (std::size_t c = 0; c < problem.columns(); ++c) {
        const Vec3d source = problem.forces[c * problem.count() + j];
        if (scalar) {
          own[2 * c] -= tensor.axial * source.x * d;
          own[2 * c + 1].x += tensor.isotropic * source.x;
        } else {
          own[c] += tensor.times(d, source);
        }
      }
    };
    if (around) {
      around->for_each_within(i, cutoff, add);
    } else {
      for (std::size_t j = 0; j < problem.count(); ++j) {
        add(j, 1 / problem.radius * (problem.given_positions[j] - problem.given_positions[i]));
      }
    }
    for (std::size_t c = 0; c < own.size(); ++c) sums[c * targets + t] += own[c];
  }
}

double cost_by_pair(const Problem& problem, const Split& split) {
  const double images = 4.19 * std::pow(split.cutoff, 3) / problem.box.volume();
  return static_cast<double>(problem.targets.size() * problem.count()) * images *
         (30 + 2 * static_cast<double>(problem.columns()));
}

std::vector<WaveNode> nodes_of(const Split& split, const std::function<double(double)>& multiplier,
                               double screening = 0) {
  return wave_nodes(multiplier, 1.15 * split.wave_cutoff(), split.cutoff, screening);
}

/// Faxen's operator makes the wave half (1 - (a_i^2 + a_j^2) k^2 / 6) times that of points.
std::vector<Vec3d> mixture_sum(const Problem& problem, const Sizes& sizes, double accuracy) {
  const std::vector<double>& radii = *sizes.radii();
  const std::size_t columns = problem.columns();
  const std::size_t targets = problem.targets.size();
  std::vector<Vec3d> sources(problem.forces.begin(), problem.forces.end());
  sources.reserve(2 * sources.size());
  for (std::size_t i = 0; i < problem.forces.size(); ++i) {
    sources.push_back(std::pow(radii[i % radii.size()], 2) / 6 * problem.forces[i]);
  }
  Problem both = problem;
  both.forces = sources;
  const Split split = cheapest_split(both, accuracy / std::pow(sizes.largest(), 3),
                                     2 * sizes.largest(), cost_by_pair);

  std::vector<Vec3d> sums = wave_sum(both, split, 2 * columns, [&](Vec3d k, auto modes) {
    const double k2 = dot(k, k);
    const double green = split.stokeslet(k2);
    for (std::size_t c = 0; c < columns; ++c) {
      const Amplitudes plain = modes[c];
      Amplitudes& sized = modes[columns + c];
      modes[c] = {plain.cosine - k2 * sized.cosine, plain.sine - k2 * sized.sine};
      sized = plain;
      drive_flow(k, green, modes[c]);
      drive_flow(k, green * k2, sized);
    }
  });
  for (std::size_t i = 0; i < columns * targets; ++i) {
    sums[i] -= std::pow(radii[problem.targets[i % targets]], 2) / 6 * sums[columns * targets + i];
  }
  sums.resize(columns * targets);

  const auto table = [&](int power) {
    const auto nodes =
        nodes_of(split, [&](double k2) { return split.stokeslet(k2) * std::pow(k2 / 6, power); });
    return SmoothTable(split.cutoff, [&](double r) { return flow_in_space(nodes, r); });
  };
  const SmoothTable plain = table(0);
  const SmoothTable faxen = table(1);
  const auto pair = [&](std::size_t i, std::size_t j, double r) {
    return rpy_in_open_space(r * r, radii[i], radii[j]) - plain(r) +
           (radii[i] * radii[i] + radii[j] * radii[j]) * faxen(r);
  };
  add_pairs(problem, false, split.cutoff, pair, sums);
  return sums;
}

std::vector<Vec3d> sum_of_points(const Problem& problem, const PointKernel& kernel,
                                 double accuracy) {
  const Split split =
      cheapest_split(problem, accuracy / 10, kernel.reach_of_core(accuracy / 2, 1), cost_by_pair);
  const double kappa_squared = std::pow(kernel.screening(), 2);
  const auto numerator = kernel.numerator(std::exp(split.moment() * kappa_squared), split.moment());
  const auto green = [&](double k2) {
    return std::exp(-split.moment() * k2) * (numerator.constant + numerator.slope * k2) /
           (k2 + kappa_squared);
  };
  const std::size_t columns = problem.columns();
  const bool scalar = kernel.is_scalar();
  std::vector<Vec3d> sums =
      wave_sum(problem, split, (scalar ? 2 : 1) * columns, [&](Vec3d k, auto modes) {
        const double g = green(dot(k, k));
        for (std::size_t c = columns; c-- > 0;) {
          if (scalar) {
            const double cosine = g * modes[c].cosine.x;
            const double sine = g * modes[c].sine.x;
            modes[2 * c] = {-sine * k, cosine * k};
            modes[2 * c + 1] = {{cosine, 0, 0}, {sine, 0, 0}};
          } else {
            drive_flow(k, g, modes[c]);
          }
        }
      });
  const double mean_mode = numerator.mean_mode / problem.box.volume();
  for (std::size_t c = 0; scalar && c < columns; ++c) {
    const auto column = problem.forces.subspan(c * problem.count(), problem.count());
    const double total = std::accumulate(column.begin(), column.end(), Vec3d{}).x;
    for (std::size_t t = 0; t < problem.targets.size(); ++t) {
      sums[(2 * c + 1) * problem.targets.size() + t].x += mean_mode * total;
    }
  }

  const auto nodes = nodes_of(split, green, kernel.screening());
  const SmoothTable smooth(split.cutoff, [&](double r) { return kernel.in_space(nodes, r); });
  const auto pair = [&](auto, auto, double r) { return kernel.in_open_space(r) - smooth(r); };
  add_pairs(problem, scalar, split.cutoff, pair, sums);
  return sums;
}

std::vector<Vec3d> open_sum(const Problem& problem, const Interaction& interaction) {
  const bool scalar = interaction.is_scalar();
  std::vector<Vec3d> sums((scalar ? 2 : 1) * problem.columns() * problem.targets.size());
  const auto radius = [&](std::size_t i) {
    return interaction.sizes ? (*interaction.sizes->radii())[i] : 1;
  };
  const auto pair = [&](std::size_t i, std::size_t j, double r) {
    return interaction.kernel ? interaction.kernel->in_open_space(r)
                              : rpy_in_open_space(r * r, radius(i), radius(j));
  };
  add_pairs(problem, scalar, HUGE_VAL, pair, sums);
  return sums;
}

}  // namespace

std::vector<Vec3d> any_sum(const Problem& problem, const Interaction& interaction,
                           double accuracy) {
  if (problem.box.is_open()) return open_sum(problem, interaction);
  return interaction.kernel ? sum_of_points(problem, *interaction.kernel, accuracy)
                            : mixture_sum(problem, *interaction.sizes, accuracy);
}

}  // namespace perrin::exact
