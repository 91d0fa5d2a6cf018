#include "core/device/held_array.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace perrin {
namespace {

/// A block on an array's holder, on its way to or from another device.
struct Relay {
  Relay(const HeldArray& held, Device& other)
      : carrier(held.on_host ? other : *held.holder),
        storage(held.on_host ? other.staging() : held.holder->memory()),
        block(as_block(storage, held.array.packed_length(), held.array.columns)) {}

  /// Either block may have longer columns than the array.
  void carry(ConstBlock from, Block to) const {
    for (int column = 0; column < block.columns; ++column)
      carrier.copy(&to(column, 0), &from(column, 0), block.slice(0).bytes());
    carrier.synchronize();
  }

  Device& carrier;
  Buffer<Vec3d> storage;
  Block block;
};

/// `packed` is on the array's holder.
double pack_finite(const HeldArray& held, Block packed) {
  const double largest = held.holder->pack(held.array, packed);
  if (std::isfinite(largest)) return largest;
  const std::vector<Vec3d> copy = held.holder->download(packed.data, packed.size());
  const std::span numbers(&copy[0].x, 3 * copy.size());
  const auto place = std::ranges::find_if_not(numbers, [](double x) { return std::isfinite(x); }) -
                     numbers.begin();
  const auto [column, in_column] = std::div(place, std::ptrdiff_t{3} * packed.particles);
  throw not_finite(held.name,
                   (held.is_block ? fmt::format("{},", held.first_column + column) : "") +
                       std::to_string(in_column / held.array.width));
}

}  // namespace

InputError not_finite(std::string_view name, const std::string& index) {
  return InputError(
      fmt::format("{}[{}] is not finite. Remove every NaN and infinity.", name, index));
}

double take_in(const HeldArray& from, Device& device, Block to) {
  if (from.holder == &device) return pack_finite(from, to);
  const Relay relay(from, device);
  const double largest = pack_finite(from, relay.block);
  device.synchronize();
  relay.carry(relay.block, to);
  return largest;
}

std::vector<Vec3d> take_in(const HeldArray& from) {
  const Relay relay(from, *from.holder);
  pack_finite(from, relay.block);
  return from.holder->download(relay.block.data, relay.block.size());
}

void hand_out(Device& device, ConstBlock from, double scale, const HeldArray& to) {
  if (to.holder == &device) {
    device.unpack(from, scale, to.array);
    if (!to.may_lag) device.synchronize();
    return;
  }
  const Relay relay(to, device);
  if (&relay.carrier != &device) device.synchronize();
  relay.carry(from, relay.block);
  to.holder->unpack(relay.block, scale, to.array);
  to.holder->synchronize();
}

}  // namespace perrin
