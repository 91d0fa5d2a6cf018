#pragma once

#include <memory>
#include <vector>

#include "core/device/device.hpp"
#include "core/dynamics/simulation.hpp"

namespace perrin {

/// What a ForceLaw reads of pair potentials, links and walls, on its device.
class PotentialTables {
 public:
  /// Throws SettingError for a bonded force that finds no link to act on.
  PotentialTables(Device& device, const System& system, const SimulationSettings& settings);

  /// Whether there is more than `contacts`.
  [[nodiscard]] bool general() const {
    return potentials != nullptr || exclusions.starts != nullptr || local.starts != nullptr ||
           local.walls != nullptr;
  }

  const ContactLaw* contacts = nullptr;
  const PairPotential* potentials = nullptr;
  Exclusions exclusions;
  LocalLaw local;

 private:
  /// Null for no values.
  template <class T>
  const T* keep(const std::vector<T>& values);
  /// Keeps rows one after another. Both stay null if all are empty.
  template <class T>
  void keep_rows(const std::vector<std::vector<T>>& rows, const int*& starts, const T*& entries);

  void add_pairs(const System& system, const SimulationSettings& settings);
  void add_links(const System& system, const SimulationSettings& settings);
  void add_walls(const System& system, const SimulationSettings& settings);

  Device& device_;
  std::vector<std::shared_ptr<void>> buffers_;
};

}  // namespace perrin
