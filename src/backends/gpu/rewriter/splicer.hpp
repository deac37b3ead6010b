// Rewriting OpenCL C by its syntax tree. The text that no rule touches is copied.
#pragma once

#include <span>

#include "frontends/opencl_c/clang/cursors.hpp"

namespace weft::gpu {

class Splicer {
 public:
  /// The source has no macros.
  explicit Splicer(const std::string& source) : source_(source) {}
  virtual ~Splicer() = default;

  /// Can be called once.
  std::string rewritten();

 protected:
  /// Cursors come in the order of the text. A rule that has done nothing gives false, and the children are visited.
  virtual bool rewrite(CXCursor cursor) = 0;

  void visit(CXCursor cursor);
  void visit_children(CXCursor cursor);
  /// Puts the form in place of the cursor's text, with each @ as the next of the parts, rewritten in turn.
  void replace(CXCursor cursor, std::string_view form, std::span<const CXCursor> parts);
  /// Puts the text in place of the bytes [begin, end) of the source.
  void replace(unsigned begin, unsigned end, std::string_view text);
  void insert(unsigned at, std::string_view text) { replace(at, at, text); }

  std::string_view source() const { return source_; }
  std::string_view text_of(CXCursor cursor) const;

 private:
  const std::string& source_;
  std::string text_;
  unsigned done_ = 0;  // The source before this has been dealt with.
};

std::string name_of(CXCursor cursor);
CXType type_of(CXCursor cursor);
/// Whether the call is of a function that the source defines.
bool calls_own_function(CXCursor call);
/// libclang has one kind of cursor for a swizzle and an implicit conversion.
bool is_swizzle(CXCursor cursor);
bool is_conversion(CXCursor cursor);

}  // namespace weft::gpu
