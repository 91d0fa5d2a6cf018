#pragma once

#include "core/device/device.hpp"
#include "gpu/stream.cuh"

// The block operations of Device, which describes them.
namespace perrin::gpu {

void add(Stream& stream, Block sum, ConstBlock term);
void fill_normal(Stream& stream, const NormalSource& source, Block block);
void inner_products(Stream& stream, ConstBlock a, ConstBlock b, double* products);
void mix(Stream& stream, ConstBlock a, std::span<const double> weights, bool add, Block out);
void pack(Stream& stream, const Array& from, Block to, double* largest);
void unpack(Stream& stream, ConstBlock from, double scale, const Array& to);
void to_rows(Stream& stream, ConstBlock block, double scale, const RowLayout& layout, void* rows);
void from_rows(Stream& stream, const void* rows, const RowLayout& layout, Block block);

}  // namespace perrin::gpu
