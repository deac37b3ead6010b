// The text that compilers are given for a kernel.
#pragma once

#include <string>

#include "frontends/opencl_c/kernel.hpp"

namespace weft::opencl_c {

constexpr std::string_view entry_name = "weft_node";

/// A whole OpenCL program, in which the user's lines keep their numbers, in the files "extra" and "body". Its arguments
/// are the outputs, the other points, and the constants' counts. Throws InputError for text that would read a file.
std::string source_of(const Kernel& kernel);

/// A program whose one string, at the end, is `source` with its macros expanded. libclang has no other way to give
/// that, and cannot tell what a swizzle or a `for` that comes from a macro says.
std::string quoting(const std::string& source);

/// The length of the string or the character at the front. One that is left open ends with its line.
std::size_t quote_length(std::string_view text);
/// The word after the #, if the line is a directive.
std::optional<std::string_view> directive_of(std::string_view line);

}  // namespace weft::opencl_c
