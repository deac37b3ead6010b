#include "backends/gpu/rewriter/splicer.hpp"

#include <algorithm>

namespace weft::gpu {

using opencl_c::begin_of;
using opencl_c::end_of;

std::string Splicer::rewritten() {
  const opencl_c::Translation translation(source_);
  for (const CXCursor each : translation.declarations()) visit(each);
  insert(source_.size(), "");
  return std::move(text_);
}

// Declarations in a list begin with their common type, and may have been partly dealt with.
void Splicer::visit(CXCursor cursor) {
  if (end_of(cursor) > done_ && !rewrite(cursor)) visit_children(cursor);
}

void Splicer::visit_children(CXCursor cursor) {
  for (const CXCursor child : opencl_c::children_of(cursor)) visit(child);
}

void Splicer::replace(unsigned begin, unsigned end, std::string_view text) {
  if (begin > done_) text_.append(source_, done_, begin - done_);
  text_ += text;
  done_ = std::max(done_, end);
}

void Splicer::replace(CXCursor cursor, std::string_view form, std::span<const CXCursor> parts) {
  unsigned gap = begin_of(cursor);
  for (const CXCursor part : parts) {
    replace(gap, begin_of(part), form.substr(0, form.find('@')));
    form.remove_prefix(form.find('@') + 1);
    visit(part);
    gap = end_of(part);
  }
  replace(gap, end_of(cursor), form);
}

std::string_view Splicer::text_of(CXCursor cursor) const {
  return source().substr(begin_of(cursor), end_of(cursor) - begin_of(cursor));
}

std::string name_of(CXCursor cursor) { return opencl_c::take(clang_getCursorSpelling(cursor)); }
CXType type_of(CXCursor cursor) { return clang_getCanonicalType(clang_getCursorType(cursor)); }

bool calls_own_function(CXCursor call) {
  return clang_Cursor_isNull(clang_getCursorDefinition(clang_getCursorReferenced(call))) == 0;
}

namespace {

std::optional<CXCursor> operand_at_front(CXCursor cursor) {
  if (cursor.kind != CXCursor_UnexposedExpr) return std::nullopt;
  const std::vector<CXCursor> operands = opencl_c::operands_of(cursor);
  return operands.size() == 1 && begin_of(operands[0]) == begin_of(cursor) ? std::optional(operands[0]) : std::nullopt;
}

}  // namespace

bool is_swizzle(CXCursor cursor) {
  const std::optional<CXCursor> operand = operand_at_front(cursor);
  return operand && end_of(*operand) != end_of(cursor);
}

bool is_conversion(CXCursor cursor) { return operand_at_front(cursor) && !is_swizzle(cursor); }

}  // namespace weft::gpu
