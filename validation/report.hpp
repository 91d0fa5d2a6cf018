#pragma once

#include <string>

#include "validation/suite.hpp"

namespace perrin::validation {

/// A table of each case's checks, then the verdict.
std::string to_text(const SuiteReport& suite, const SuiteSettings& settings);

/// The same, with the data of the figures.
std::string to_json(const SuiteReport& suite, const SuiteSettings& settings,
                    const std::string& hardware);

}  // namespace perrin::validation
