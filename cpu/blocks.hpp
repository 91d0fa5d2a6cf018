#pragma once

#include "core/device/device.hpp"

// The block operations of Device, which describes them.
namespace perrin::cpu {

void add(Block sum, ConstBlock term);
void fill_normal(const NormalSource& source, Block block);
std::vector<double> inner_products(ConstBlock a, ConstBlock b);
void mix(ConstBlock a, std::span<const double> weights, bool add, Block out);
double pack(const Array& from, Block to);
void unpack(ConstBlock from, double scale, const Array& to);
void to_rows(ConstBlock block, double scale, const RowLayout& layout, void* rows);
void from_rows(const void* rows, const RowLayout& layout, Block block);

}  // namespace perrin::cpu
