// libclang's C interface, with values in place of its strings, visitors and handles.
#pragma once

#include <clang-c/Index.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.hpp"
#include "frontends/opencl_c/syntax.hpp"

namespace weft::opencl_c {

std::string take(CXString text);
std::vector<CXCursor> children_of(CXCursor cursor);
/// The children that are expressions.
std::vector<CXCursor> operands_of(CXCursor cursor);
/// In bytes, from the start of the source.
unsigned begin_of(CXCursor cursor);
unsigned end_of(CXCursor cursor);

/// "body, line 3", and with the column if so asked.
std::string describe(CXSourceLocation location);

/// Nothing for a type that is not lifted: a union, an image, a half, or anything in local memory.
std::optional<Type> type_from(CXType type);

/// The expression's value in that type, if Clang can evaluate it.
std::optional<ir::Bits> constant_of(CXCursor expression, DType type);

/// The lanes that the last word of a swizzle's text picks from a vector of that width.
std::optional<std::vector<int>> lanes_named(std::string_view swizzle, int width);

/// Where an object of the type lies. The numbers are Clang's.
enum class AddressSpace : std::uint8_t { own, global, local, constant };
AddressSpace address_space_of(CXType type);

class Translation {
 public:
  explicit Translation(const std::string& source);

  /// Their messages do not name the place, and their columns count bytes.
  std::vector<Diagnostic> errors() const;
  /// The top-level declarations, except those from system headers.
  std::vector<CXCursor> declarations() const;
  /// The value of the string in the last declaration, or nothing if there are errors.
  std::optional<std::string> last_string() const;

 private:
  std::shared_ptr<void> index_;
  std::shared_ptr<CXTranslationUnitImpl> unit_;
};

}  // namespace weft::opencl_c
