#include "app/io/journal.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <iterator>

namespace perrin {
namespace {

class JournalTest : public testing::Test {
 protected:
  void SetUp() override { Journal(path).begin(write); }
  void TearDown() override {
    std::filesystem::remove(path);
    std::filesystem::remove(journal_of(path));
  }

  [[nodiscard]] std::string mended(const std::string& content) const {
    std::ofstream(path) << content;
    complete_cut_write(path);
    std::ifstream file(path);
    return {std::istreambuf_iterator(file), {}};
  }

  std::filesystem::path path = testing::TempDir() + "perrin" + std::to_string(getpid()) + ".cut";
  Overwrite write{2, "abcd", "ABcD"};
};

TEST_F(JournalTest, AWriteIsCompletedWhereverItWasCut) {
  EXPECT_EQ(mended("..Abcd."), "..ABcD.");
  EXPECT_EQ(mended("..ABcd."), "..ABcD.");
}

TEST_F(JournalTest, AnyOtherContentIsLeftAlone) {
  for (const char* content : {"..abcd.", "..ABcD.", "..aBcD.", "..ABxd.", "..Abc", ""}) {
    EXPECT_EQ(mended(content), content);
    EXPECT_FALSE(has_cut_write(path));
  }
}

TEST_F(JournalTest, AJournalThatIsCutShortIsIgnored) {
  for (const int bytes : {31, 24, 10, 0}) {
    std::filesystem::resize_file(journal_of(path), bytes);
    EXPECT_EQ(mended("..Abcd."), "..Abcd.") << bytes;
  }
}

TEST_F(JournalTest, AWriteThatEndedIsForgotten) {
  {
    Journal journal(path);
    journal.begin(write);
    journal.end();
    EXPECT_EQ(mended("..Abcd."), "..Abcd.");
  }
  EXPECT_FALSE(std::filesystem::exists(journal_of(path)));
}

TEST(CanBeCut, OnlyAWriteThatReachesIntoASecondPage) {
  EXPECT_FALSE(can_be_cut(4096, 4096));
  EXPECT_FALSE(can_be_cut(8191, 1));
  EXPECT_TRUE(can_be_cut(8191, 2));
}

}  // namespace
}  // namespace perrin
