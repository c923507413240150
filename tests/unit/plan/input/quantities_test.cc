#include "runner/plan/input/quantities.h"

#include <gtest/gtest.h>

#include "runner/text/input_error.h"

namespace rankwatch {
namespace {

TEST(Duration, HasUnits) {
  EXPECT_EQ(ParseDuration("90s"), 90);
  EXPECT_EQ(ParseDuration("1.5m"), 90);
  EXPECT_EQ(ParseDuration("10 min"), 600);
  EXPECT_EQ(ParseDuration("2h"), 7200);
  EXPECT_EQ(ParseDuration("500ms"), 0.5);
  EXPECT_EQ(ParseDuration(".25"), 0.25);
  EXPECT_EQ(ParseDuration("1h30m"), 5400);
  EXPECT_EQ(ParseDuration("1d 2h 3m 4s 500ms"), 93784.5);
  EXPECT_EQ(ParseDuration("10 minutes"), 600);
  EXPECT_EQ(ParseDuration("2 Hours"), 7200);
  EXPECT_EQ(ParseDuration("45sec"), 45);
  EXPECT_EQ(ParseTimeLimit("none"), 0);
  EXPECT_EQ(ParseTimeLimit("1m"), 60);
}

TEST(Duration, RefusesTheRest) {
  for (const char* text : {"", "0", "0s", "-1", "nan", "inf", "s", "1x", "1h30", "30m1h", "1m1m",
                           "1:30", "1,5m", "1.2.3", "1 month", "none", "1\u017f", "1e3", "9000h"}) {
    EXPECT_THROW(ParseDuration(text), InputError) << text;
  }
}

TEST(Size, HasBinaryUnits) {
  EXPECT_EQ(ParseSize("0"), 0);
  EXPECT_EQ(ParseSize("100B"), 100);
  EXPECT_EQ(ParseSize("4k"), 4096);
  EXPECT_EQ(ParseSize("512M"), 536870912);
  EXPECT_EQ(ParseSize("2GB"), 2147483648);
  EXPECT_EQ(ParseSize("1.5 GiB"), 1610612736);
  EXPECT_EQ(ParseSize("1T"), 1099511627776);
}

TEST(Size, RefusesTheRest) {
  for (const char* text : {"", "-1G", "G", "2X", "2iB", "nan", "99999999T", "1\u212a"}) {
    EXPECT_THROW(ParseSize(text), InputError) << text;
  }
}

}  // namespace
}  // namespace rankwatch
