#include "formats/base64.hpp"

#include <gtest/gtest.h>

namespace weft::formats {
namespace {

TEST(Base64, ReadsWhatItWrites) {
  std::vector<unsigned char> bytes;
  for (const char* text : {"", "+w==", "+/s=", "+/v7", "+/v7+w=="}) {
    EXPECT_EQ(encode_base64(bytes), text);
    EXPECT_EQ(decode_base64(text), bytes);
    bytes.push_back(0xfb);
  }
}

TEST(Base64, SkipsWhiteSpace) {
  EXPECT_EQ(decode_base64("    AQ\r\n\tI=\n"), (std::vector<unsigned char>{1, 2}));
  EXPECT_EQ(decode_base64(" \n"), std::vector<unsigned char>());
}

TEST(Base64, RefusesOtherLettersAndWrongPadding) {
  for (const char* text : {"AQ", "A===", "AQ=A", "AQ==AQ==", "AQ*A", "AQID----"}) {
    EXPECT_EQ(decode_base64(text), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace weft::formats
