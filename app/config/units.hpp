#pragma once

#include <optional>
#include <string>
#include <string_view>

// A run with physical units works in nm, ps, kJ/mol and elementary charges.
namespace perrin {

struct Dimension {
  std::string_view name;  ///< with its article
  std::string_view example;
  std::string_view unit;  ///< the run's
  const char* si;
  double in_si;  ///< the run's unit
};

inline constexpr double kAvogadro = 6.02214076e23;
inline constexpr double kJoules = 1e3 / kAvogadro;  ///< in a kJ/mol
inline constexpr double kBoltzmann = 1.380649e-23 / kJoules;
inline constexpr double kCoulombs = 1.602176634e-19;

inline constexpr Dimension kLength{"a length", "2.5 nm", "nm", "m", 1e-9};
inline constexpr Dimension kPerLength{"an inverse length", "3 nm^-1", "nm^-1", "1/m", 1e9};
inline constexpr Dimension kTime{"a time", "10 ps", "ps", "s", 1e-12};
inline constexpr Dimension kDuration{"a duration", "10 min or 24 h", "s", "s", 1};  ///< of work
inline constexpr Dimension kRate{"a rate", "1000 s^-1", "ps^-1", "1/s", 1e12};
inline constexpr Dimension kEnergy{"an energy", "2 kT", "kJ/mol", "J", kJoules};
inline constexpr Dimension kForce{"a force", "0.1 pN", "kJ/mol/nm", "N", kJoules * 1e9};
inline constexpr Dimension kStiffness{"a stiffness", "10 kT/nm^2", "kJ/mol/nm^2", "N/m",
                                      kJoules * 1e18};
inline constexpr Dimension kViscosity{"a viscosity", "0.89 mPa s", "kJ ps/mol/nm^3", "Pa s",
                                      kJoules * 1e15};
inline constexpr Dimension kTemperature{"a temperature", "298 K", "K", "K", 1};
inline constexpr Dimension kPermittivity{"a permittivity", "6.9e-10 F/m", "e^2 mol/kJ/nm", "F/m",
                                         kCoulombs* kCoulombs / kJoules * 1e9};

/// `value` of `unit`, in the run's unit, given the run's kT. Empty for another dimension. Throws
/// InputError for a unit that UDUNITS does not know.
std::optional<double> convert(double value, const std::string& unit, const Dimension& dimension,
                              double kT);

}  // namespace perrin
