#include "app/config/units.hpp"

#include <fmt/core.h>
#include <udunits2.h>

#include <cmath>
#include <memory>
#include <mutex>
#include <stdexcept>

#include "app/config/words.hpp"
#include "core/errors.hpp"

namespace perrin {
namespace {

using Unit = std::unique_ptr<ut_unit, decltype(&ut_free)>;

/// It is read when a unit is first met, so that a run without any needs no database.
ut_system* unit_system() {
  static ut_system* const kSystem = [] {
    ut_set_error_message_handler(ut_ignore);
    ut_system* system = ut_read_xml(nullptr);
    if (system == nullptr) {
      throw std::runtime_error(
          "the database of UDUNITS-2 cannot be read; install it, or set UDUNITS2_XML_PATH");
    }
    // Otherwise it would be a kilotesla.
    ut_map_symbol_to_unit("kT", UT_ASCII, Unit(ut_new_base_unit(system), ut_free).get());
    // Chemists' calorie is the thermochemical one.
    const Unit calorie(ut_parse(system, "4.184 J", UT_ASCII), ut_free);
    ut_unmap_symbol_to_unit(system, "cal", UT_ASCII);
    ut_map_symbol_to_unit("cal", UT_ASCII, calorie.get());
    for (const char* name : {"calorie", "calories"}) {
      ut_unmap_name_to_unit(system, name, UT_ASCII);
      ut_map_name_to_unit(name, UT_ASCII, calorie.get());
    }
    ut_map_symbol_to_unit("cP", UT_ASCII, Unit(ut_parse(system, "mPa s", UT_ASCII), ut_free).get());
    return system;
  }();
  return kSystem;
}

Unit parse_unit(const std::string& text) {
  return {ut_parse(unit_system(), text.c_str(), UT_UTF8), ut_free};
}

}  // namespace

std::optional<double> convert(double value, const std::string& unit, const Dimension& dimension,
                              double kT) {
  if (unit == dimension.unit) return value;  // so that a saved configuration is read exactly
  static std::mutex library;
  const std::scoped_lock lock(library);
  const Unit given = parse_unit(unit);
  if (!given)
    throw InputError(fmt::format("{} is not a unit that UDUNITS-2 knows", in_quotes(unit)));

  // A joule may also be given for each mole, or as kT.
  for (const auto& [swap, factor] :
       {std::pair{"", 1.0}, {"/mol", 1 / kAvogadro}, {" kT/J", kT * kJoules}}) {
    const Unit wanted = parse_unit(fmt::format("({}){}", dimension.si, swap));
    // UDUNITS would also convert to the reciprocal.
    const Unit ratio(ut_divide(given.get(), wanted.get()), ut_free);
    if (!ratio || ut_is_dimensionless(ratio.get()) == 0) continue;
    const std::unique_ptr<cv_converter, decltype(&cv_free)> converter(
        ut_get_converter(given.get(), wanted.get()), cv_free);
    if (converter) return cv_convert_double(converter.get(), value) * factor / dimension.in_si;
  }
  return std::nullopt;
}

}  // namespace perrin
