#include "tests/support/parsers.hpp"

#include <gtest/gtest.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <set>

namespace perrin {
namespace {

/// Keeps the first character, which names the parser.
std::string mutated(std::string text, std::mt19937& random) {
  constexpr std::array kPieces{"\n",   " ",   "\t",   "\r",     "\"",        "'",  ":",
                               ",",    "[",   "{",    "}",      "-",         "*c", "&c ",
                               "#",    "0",   "9e99", "1e-320", ".",         "=",  "é",
                               "\xff", "nan", "null", "1e308",  "4294967296"};
  for (auto edits = 1 + random() % 3; edits > 0 && text.size() > 1; --edits) {
    const std::size_t at = 1 + random() % (text.size() - 1);
    const std::size_t removed = random() % 2 == 0 ? 0 : random() % 6;
    text.replace(at, removed,
                 random() % 4 == 0 ? text.substr(1 + random() % (text.size() - 1), random() % 12)
                                   : kPieces.at(random() % kPieces.size()));
  }
  return text;
}

TEST(Parsers, AnyEditGivesASoundResultOrOneLineOfRefusal) {
  const std::filesystem::directory_iterator listing(PERRIN_FUZZ_SEEDS);
  const std::set<std::filesystem::path> seeds(begin(listing), end(listing));
  ASSERT_GE(seeds.size(), 9);
  std::mt19937 random(1);
  for (const std::filesystem::path& path : seeds) {
    std::ifstream file(path, std::ios::binary);
    const std::string seed(std::istreambuf_iterator<char>{file}, {});
    EXPECT_TRUE(try_parser(seed)) << path;
    int accepted = 0;
    constexpr int kEdits = 400;
    for (int n = 0; n < kEdits; ++n) {
      const std::string input = mutated(seed, random);
      ASSERT_NO_THROW(accepted += try_parser(input) ? 1 : 0) << input;
    }
    EXPECT_GT(accepted, 0) << path;
    EXPECT_LT(accepted, kEdits) << path;
  }
}

}  // namespace
}  // namespace perrin
