// Every kind of name and result that GoogleTest has, with no death.
#include <gtest/gtest.h>

#include <cstdio>
#include <stdexcept>
#include <string>

namespace {

TEST(Plain, Passes) { EXPECT_EQ(1 + 1, 2); }

TEST(Plain, Fails) { EXPECT_EQ(1 + 1, 3) << "arithmetic is <broken> & \"odd\""; }

TEST(Plain, Throws) { throw std::runtime_error("GoogleTest catches this"); }

TEST(Plain, Skips) { GTEST_SKIP() << "needs two GPUs"; }

TEST(Plain, DISABLED_Test) { FAIL(); }

TEST(Plain, EndsNoLine) { EXPECT_GE(std::fputs("progress: 100%", stdout), 0); }

TEST(DISABLED_Suite, Test) { FAIL(); }

class BrokenFixture : public testing::Test {
  void SetUp() override { FAIL() << "no device"; }
};

TEST_F(BrokenFixture, NeverRuns) { SUCCEED(); }

class Numbered : public testing::TestWithParam<int> {};

TEST_P(Numbered, IsOdd) { EXPECT_EQ(GetParam() % 2, 1); }

INSTANTIATE_TEST_SUITE_P(Small, Numbered, testing::Values(1, 2, 3));

class Named : public testing::TestWithParam<std::string> {};

TEST_P(Named, IsShort) { EXPECT_LT(GetParam().size(), 4U); }

INSTANTIATE_TEST_SUITE_P(, Named, testing::Values("fp8", "bfloat16"),
                         [](const auto& about) { return about.param; });

template <typename T>
class Typed : public testing::Test {};

using Widths = testing::Types<char, double>;
TYPED_TEST_SUITE(Typed, Widths);

TYPED_TEST(Typed, IsOneByte) { EXPECT_EQ(sizeof(TypeParam), 1U); }

}  // namespace
