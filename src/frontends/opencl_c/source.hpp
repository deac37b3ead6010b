// The text that compilers are given for a kernel.
#pragma once

#include <string>

#include "base/diagnostic.hpp"
#include "frontends/opencl_c/kernel.hpp"

namespace weft::opencl_c {

constexpr std::string_view entry_name = "weft_node";
/// What messages call the text that Weft puts between `extra` and the body.
constexpr std::string_view place_of_points = "the end of extra, or the names of its points";

/// A whole OpenCL program, in which the user's lines keep their numbers, in the files "extra" and "body". Its arguments
/// are the outputs, the other points, and the constants' counts. Throws InputError for text that would read a file.
std::string source_of(const Kernel& kernel);

/// Clang's error in that program, with its place in the user's terms.
Diagnostic in_users_text(Diagnostic error, const Kernel& kernel);

/// A program whose last declaration is a string that holds `source` with its macros expanded. libclang offers no other
/// way to preprocess, and the parser cannot read a swizzle or a `for` that comes from a macro.
std::string quoting(const std::string& source);

/// The length of the string or character literal that starts the text. An unclosed one ends with its line.
std::size_t quote_length(std::string_view text);
/// The word after the #, if the line is a directive.
std::optional<std::string_view> directive_of(std::string_view line);

}  // namespace weft::opencl_c
