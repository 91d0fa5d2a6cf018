#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/device/device.hpp"
#include "core/errors.hpp"

namespace perrin {

/// A caller's array, with the device whose memory it is in.
struct HeldArray {
  Array array;
  Device* holder;
  bool on_host;
  std::string_view name = "values";  ///< for messages
  bool is_block = true;              ///< whether the caller gives its columns an index
  int first_column = 0;              ///< in the caller's whole array
  bool may_lag = false;  ///< whether its holder may still be writing it when a call returns

  [[nodiscard]] HeldArray slice(int first, int count) const {
    return {array.slice(first, count), holder, on_host, name, is_block,
            first_column + first,      may_lag};
  }
};

/// Columns of `rows` doubles or vectors, one after another.
template <class T>
HeldArray held_by_host(Device& host, std::span<T> values, int rows) {
  constexpr int kWidth = sizeof(T) == sizeof(Vec3d) ? 3 : 1;
  return {{const_cast<std::remove_const_t<T>*>(values.data()), Element::kFloat64,
           static_cast<int>(values.size() / rows), rows, kWidth, std::int64_t{rows} * kWidth,
           kWidth, 1},
          &host,
          true};
}

/// Packs the array into a block on `device`, by no detour through the host, and returns its largest
/// magnitude. Throws InputError if a number is not finite.
double take_in(const HeldArray& from, Device& device, Block to);
/// The same, into the host's memory.
std::vector<Vec3d> take_in(const HeldArray& from);

/// to = scale from
void hand_out(Device& device, ConstBlock from, double scale, const HeldArray& to);

InputError not_finite(std::string_view name, const std::string& index);

}  // namespace perrin
