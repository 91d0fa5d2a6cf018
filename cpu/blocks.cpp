#include "cpu/blocks.hpp"

#include <array>
#include <numeric>

#include "cpu/normals.hpp"
#include "cpu/parallel.hpp"

namespace perrin::cpu {
namespace {

/// Calls visit(id, row) for each particle, having asked for the row's memory in good time.
template <class Real, class Visit>
void for_each_row(int particles, const RowLayout& layout, const Real* rows, Visit visit) {
  parallel_ranges(particles, kParticlesPerTask, [&](int begin, int end) {
    for (int id = begin; id < end; ++id) {
      const Real* ahead =
          rows + layout.row_size() * layout.row_of[std::min(id + kPrefetchDistance, end - 1)];
      for (std::size_t i = 0; i < layout.row_size(); i += 64 / sizeof(Real)) {
        __builtin_prefetch(ahead + i);
      }
      visit(id, layout.row_of[id]);
    }
  });
}

template <class Real>
void put_rows(ConstBlock block, double scale, const RowLayout& layout, Real* rows) {
  for_each_row(block.particles, layout, rows, [&](int id, int row) {
    for (int c = 0; c < layout.width; ++c) {
      layout.put(c < block.columns ? scale * layout.factor_of(id) * block(c, id) : Vec3d{}, row, c,
                 rows);
    }
  });
}

template <class Real>
void get_rows(const Real* rows, const RowLayout& layout, Block block) {
  for_each_row(block.particles, layout, rows, [&](int id, int row) {
    for (int c = 0; c < block.columns; ++c)
      block(c, id) = layout.factor_of(id) * layout.get(row, c, rows);
  });
}

}  // namespace

void add(Block sum, ConstBlock term) {
  parallel_ranges(sum.size(), 4 * kParticlesPerTask, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) sum.data[i] += term.data[i];
  });
}

void fill_normal(const NormalSource& source, Block block) {
  constexpr int kBatch = NormalBatch<float>::kCapacity;
  parallel_ranges(block.particles, kBatch, [&](int begin, int end) {
    std::array<std::uint32_t, kBatch> ids{};
    std::iota(ids.begin(), ids.end(), begin);
    NormalBatch<float> normals;
    for (int c = 0; c < block.columns; ++c) {
      normals.draw(source.skipping(c), std::span(ids).first(end - begin));
      for (int i = begin; i < end; ++i) block(c, i) = normals[i - begin].first_three().as<double>();
    }
  });
}

std::vector<double> inner_products(ConstBlock a, ConstBlock b) {
  using Products = std::array<double, std::size_t{kWidestMix} * kWidestMix>;
  std::vector<Products> partial(ranges_in(a.particles, kParticlesPerTask));
  parallel_ranges(a.particles, kParticlesPerTask, [&](int begin, int end) {
    for (int pair = 0; pair < a.columns * b.columns; ++pair) {
      const double* x = &a(pair / b.columns, begin).x;
      const double* y = &b(pair % b.columns, begin).x;
      double sum = 0;
#pragma omp simd reduction(+ : sum)
      for (int i = 0; i < 3 * (end - begin); ++i) sum += x[i] * y[i];
      partial[begin / kParticlesPerTask][pair] = sum;
    }
  });
  std::vector<double> products(static_cast<std::size_t>(a.columns) * b.columns);
  for (const Products& part : partial) {
    for (std::size_t pair = 0; pair < products.size(); ++pair) products[pair] += part[pair];
  }
  return products;
}

void mix(ConstBlock a, std::span<const double> weights, bool add, Block out) {
  parallel_ranges(a.particles, kParticlesPerTask / 4, [&](int begin, int end) {
    for (int to = 0; to < out.columns; ++to) {
      if (!add) std::fill_n(&out(to, begin), end - begin, Vec3d{});
      for (int from = 0; from < a.columns; ++from) {
        const double weight = weights[from * out.columns + to];
        for (int i = begin; i < end; ++i) out(to, i) += weight * a(from, i);
      }
    }
  });
}

double pack(const Array& from, Block to) {
  std::vector<double> largest(ranges_in(from.rows, kParticlesPerTask));
  parallel_ranges(from.rows, kParticlesPerTask, [&](int begin, int end) {
    double in_range = 0;
    for (int c = 0; c < from.columns; ++c) {
      for (int i = begin; i < end; ++i) in_range = std::max(in_range, from.pack(c, i, to));
    }
    largest[begin / kParticlesPerTask] = in_range;
  });
  return std::ranges::max(largest);
}

void unpack(ConstBlock from, double scale, const Array& to) {
  parallel_ranges(to.rows, kParticlesPerTask, [&](int begin, int end) {
    for (int c = 0; c < to.columns; ++c) {
      for (int i = begin; i < end; ++i) to.unpack(c, i, from, scale);
    }
  });
}

void to_rows(ConstBlock block, double scale, const RowLayout& layout, void* rows) {
  if (layout.precision == Precision::kSingle) {
    put_rows(block, scale, layout, static_cast<float*>(rows));
  } else {
    put_rows(block, scale, layout, static_cast<double*>(rows));
  }
}

void from_rows(const void* rows, const RowLayout& layout, Block block) {
  if (layout.precision == Precision::kSingle) {
    get_rows(static_cast<const float*>(rows), layout, block);
  } else {
    get_rows(static_cast<const double*>(rows), layout, block);
  }
}

}  // namespace perrin::cpu
