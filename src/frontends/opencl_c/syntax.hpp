// OpenCL C as a tree, with every conversion written out. clang/ makes it, and is the only part that needs libclang.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ir/scalar.hpp"

namespace weft::opencl_c {

/// A value is a flat list of parts: a number for each lane, element or field, and two for a pointer.
struct Type {
  enum class Kind : std::uint8_t { nothing, number, array, record, pointer };

  Kind kind = Kind::nothing;
  DType base = DType::int32;
  std::int64_t length = 1;      // A vector's lanes, or an array's elements.
  std::vector<Type> members{};  // A record's fields, an array's element, or what a pointer points to.

  bool operator==(const Type&) const = default;
  bool is_vector() const { return kind == Kind::number && length > 1; }

  std::int64_t size() const {
    if (kind == Kind::pointer) return 2;
    std::int64_t each = kind == Kind::number ? 1 : 0;
    for (const Type& member : members) each += member.size();
    return each * length;
  }
};

inline Type number_type(DType base, std::int64_t lanes = 1) { return {Type::Kind::number, base, lanes}; }

struct Syntax {
  enum class Kind : std::uint8_t {
    unsupported,  // `text` tells what it is.
    // Expressions.
    literal,   // `value`
    variable,  // `value` numbers it.
    call,      // `text` names the function; the children are the arguments.
    prefix,    // In these four, `text` is the operator.
    postfix,
    binary,
    assignment,  // For "+=" it is "+", and for "=" empty.
    conditional,
    conversion,
    reinterpretation,
    subscript,
    selection,  // A field or a swizzle: `parts` of the child.
    list,       // In braces.
    // Statements. An expression is one too.
    block,
    declaration,  // Of variable `value`, with its initial value if it has one.
    branch,       // The condition, and one statement or two.
    loop,         // The start, the condition, the step and the body. `text` is "do" if the condition comes last.
    choice,       // `switch`: the number, and then labels and statements in turn.
    label,        // With its number, or without for `default`.
    jump,         // `text` is "break", "continue" or "return", which may have a value.
  };

  Kind kind = Kind::block;
  Type type{};
  std::string text{};
  ir::Bits value = 0;
  std::vector<int> parts{};
  std::vector<Syntax> children{};
  std::string place{};  // "body, line 3".
};

struct Function {
  std::vector<Syntax> parameters;  // Declarations.
  Syntax body;
  Type result;
};

struct Unit {
  std::vector<Syntax> constants;  // Declarations.
  std::map<std::string, Function> functions;
  int dimensions = 1;  // The work-item dimensions that `get_global_id` and the like use.
};

/// What the module that holds libclang provides.
struct Parser {
  /// Throws InputError with Clang's messages.
  Unit (*parse)(const std::string& source);
  /// The value of the string in the last declaration, or nothing if the source has errors.
  std::optional<std::string> (*last_string)(const std::string& source);
};

}  // namespace weft::opencl_c

extern "C" const weft::opencl_c::Parser* weft_parser();
