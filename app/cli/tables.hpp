#pragma once

#include <string>
#include <string_view>

#include "app/io/summary.hpp"
#include "core/mobility/report.hpp"

namespace perrin {

// Results on standard output, as a label and a value on each line.

std::string as_size(double bytes);
std::string with_error(const Estimate& estimate);

void print_row(std::string_view label, std::string_view value);
void print_engine(const EngineReport& engine);
void print_summary(const Summary& summary);

}  // namespace perrin
