#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/dynamics/system.hpp"

namespace perrin {

/// The root-mean-square radius of gyration of molecules, and end-to-end distance of the unbranched
/// ones. A molecule is what bonds hold together.
class ChainSizes {
 public:
  explicit ChainSizes(const System& system);

  /// Of all molecules, and then by name if there are several kinds. None without bonds.
  [[nodiscard]] std::vector<std::string> names() const;
  /// One for each name. Beads may lie in any periodic image.
  [[nodiscard]] std::vector<double> measure(const Box& box, std::span<const Vec3d> positions) const;

 private:
  struct Bead {
    int particle;
    int parent;  ///< an earlier bead of its molecule, which it is bonded to
  };

  struct Molecule {
    std::vector<Bead> beads;
    bool unbranched;          ///< then its first and last beads are its ends
    std::optional<int> name;  ///< that all its bonds share
  };

  struct Column {
    std::string name;
    bool end_to_end;
    std::vector<int> molecules;
  };

  void find_molecules(const System& system);
  void add_columns(const std::string& suffix, std::optional<int> name);

  std::vector<Molecule> molecules_;
  std::vector<Column> columns_;
};

}  // namespace perrin
