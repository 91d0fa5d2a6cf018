#include <cstddef>
#include <cstdint>

#include "tests/support/parsers.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  perrin::try_parser({reinterpret_cast<const char*>(data), size});
  return 0;
}
