// Asserting an error's kind and wording.
#pragma once

#include <gmock/gmock.h>

#include "weft/error.hpp"

#define EXPECT_ERROR(kind, statement, words) \
  EXPECT_THAT([&] { statement; }, ::testing::ThrowsMessage<kind>(::testing::HasSubstr(words)))

#define EXPECT_REFUSED(statement, words) EXPECT_ERROR(::weft::InputError, statement, words)
