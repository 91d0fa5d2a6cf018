#include <algorithm>

#include "gpu/blocks.cuh"
#include "gpu/reduce.cuh"

namespace perrin::gpu {
namespace {

__device__ std::size_t wide_thread_index() {
  return static_cast<std::size_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}

__global__ void add_numbers(double* sum, const double* term, std::size_t count) {
  const std::size_t i = wide_thread_index();
  if (i < count) sum[i] += term[i];
}

__global__ void draw_normals(NormalSource source, Block block) {
  const int i = thread_index();
  if (i >= block.particles) return;
  block(blockIdx.y, i) = source.skipping(blockIdx.y).draw<float>(i).first_three().as<double>();
}

/// One row of blocks for each pair of columns.
__global__ void multiply_columns(ConstBlock a, ConstBlock b, double* products, Adder adder) {
  double sum = 0;
  for (int i = thread_index(); i < a.particles; i += gridDim.x * blockDim.x) {
    sum += dot(a(blockIdx.y / b.columns, i), b(blockIdx.y % b.columns, i));
  }
  add_block_sum<kThreads>(sum, products + blockIdx.y, adder);
}

__global__ void pack_array(Array from, Block to, double* largest) {
  using Reduce = cub::BlockReduce<double, kThreads>;
  __shared__ Reduce::TempStorage storage;
  const int i = thread_index();
  const double in_block = Reduce(storage).Reduce(i < from.rows ? from.pack(blockIdx.y, i, to) : 0.0,
                                                 [](double a, double b) { return fmax(a, b); });
  // Doubles without a sign have the order of their bits.
  if (threadIdx.x == 0)
    atomicMax(reinterpret_cast<long long*>(largest), __double_as_longlong(in_block));
}

__global__ void unpack_array(ConstBlock from, double scale, Array to) {
  const int i = thread_index();
  if (i < to.rows) to.unpack(blockIdx.y, i, from, scale);
}

struct MixWeights {
  double of[kWidestMix * kWidestMix];
};

__global__ void mix_columns(ConstBlock a, const __grid_constant__ MixWeights weights, bool add,
                            Block out) {
  const int i = thread_index();
  if (i >= a.particles) return;
  for (int to = 0; to < out.columns; ++to) {
    Vec3d sum = add ? out(to, i) : Vec3d{};
    for (int from = 0; from < a.columns; ++from) {
      sum += weights.of[from * out.columns + to] * a(from, i);
    }
    out(to, i) = sum;
  }
}

// Neighbouring threads take the columns of one particle, which lie together in its row.
template <class Real>
__global__ void put_rows(ConstBlock block, double scale, RowLayout layout, Real* rows) {
  const auto id = static_cast<int>(wide_thread_index() / layout.width);
  const int c = threadIdx.x % layout.width;
  if (id >= block.particles) return;
  layout.put(c < block.columns ? scale * layout.factor_of(id) * block(c, id) : Vec3d{},
             layout.row_of[id], c, rows);
}

template <class Real>
__global__ void get_rows(const Real* rows, RowLayout layout, Block block) {
  const auto id = static_cast<int>(wide_thread_index() / layout.width);
  const int c = threadIdx.x % layout.width;
  if (id >= block.particles || c >= block.columns) return;
  block(c, id) = layout.factor_of(id) * layout.get(layout.row_of[id], c, rows);
}

unsigned blocks_for_rows(int particles, const RowLayout& layout) {
  return blocks_for(static_cast<std::size_t>(particles) * layout.width);
}

}  // namespace

void add(Stream& stream, Block sum, ConstBlock term) {
  const std::size_t count = 3 * sum.size();
  stream.launch(add_numbers, blocks_for(count), kThreads, &sum.data->x, &term.data->x, count);
}

void fill_normal(Stream& stream, const NormalSource& source, Block block) {
  stream.launch(draw_normals, dim3(blocks_for(block.particles), block.columns), kThreads, source,
                block);
}

void inner_products(Stream& stream, ConstBlock a, ConstBlock b, double* products) {
  const int pairs = a.columns * b.columns;
  stream.zero(products, pairs);
  launch_summing(stream, std::span(products, pairs), multiply_columns,
                 dim3(std::min(blocks_for(a.particles), 256U), pairs), kThreads, a, b, products);
}

void mix(Stream& stream, ConstBlock a, std::span<const double> weights, bool add, Block out) {
  MixWeights copied{};
  std::ranges::copy(weights, copied.of);
  stream.launch(mix_columns, blocks_for(a.particles), kThreads, a, copied, add, out);
}

void pack(Stream& stream, const Array& from, Block to, double* largest) {
  stream.zero(largest, 1);
  stream.launch(pack_array, dim3(blocks_for(from.rows), from.columns), kThreads, from, to, largest);
}

void unpack(Stream& stream, ConstBlock from, double scale, const Array& to) {
  stream.launch(unpack_array, dim3(blocks_for(to.rows), to.columns), kThreads, from, scale, to);
}

void to_rows(Stream& stream, ConstBlock block, double scale, const RowLayout& layout, void* rows) {
  const unsigned blocks = blocks_for_rows(block.particles, layout);
  if (layout.precision == Precision::kSingle) {
    stream.launch(put_rows<float>, blocks, kThreads, block, scale, layout,
                  static_cast<float*>(rows));
  } else {
    stream.launch(put_rows<double>, blocks, kThreads, block, scale, layout,
                  static_cast<double*>(rows));
  }
}

void from_rows(Stream& stream, const void* rows, const RowLayout& layout, Block block) {
  const unsigned blocks = blocks_for_rows(block.particles, layout);
  if (layout.precision == Precision::kSingle) {
    stream.launch(get_rows<float>, blocks, kThreads, static_cast<const float*>(rows), layout,
                  block);
  } else {
    stream.launch(get_rows<double>, blocks, kThreads, static_cast<const double*>(rows), layout,
                  block);
  }
}

}  // namespace perrin::gpu
