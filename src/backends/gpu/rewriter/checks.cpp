// Bounds checks. An index into an array is held against its length. An access through a pointer is held against a table
// of the objects that pointers can come from: the entry's arrays, and each variable from when its address is taken.
// Every function gets that table as a first parameter.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <regex>
#include <set>

#include "backends/gpu/rewriter/rewriters.hpp"
#include "backends/gpu/rewriter/splicer.hpp"
#include "base/source_text.hpp"

namespace weft::gpu {
namespace {

using opencl_c::AddressSpace;
using opencl_c::begin_of;
using opencl_c::end_of;
using opencl_c::operands_of;

constexpr std::array<std::string_view, 4> space_names{"private", "global", "local", "constant"};
constexpr std::int64_t widest_vector = 128;

// A pointer must stay within the object that its base is in. A base that is in none, as `x - 1` is, may reach any.
constexpr std::string_view checks_prelude = R"(
typedef struct { int site, array; long element, elements; } weft_Fault;
typedef struct {
  ulong begins[$slots], sizes[$slots];
  bool has_failed;
  global weft_Fault* fault;
  private long16* private_spare; global long16* global_spare; local long16* local_spare; constant long16* constant_spare;
} weft_Table;
constant uchar weft_spaces[$slots] = {$spaces};
constant int weft_arrays[$slots] = {$arrays};
constant long16 weft_constant_spare[$constantSpare] = {0};
static void weft_fail(weft_Table* table, int site, int array, long element, long elements) {
  if (!table->has_failed && atomic_cmpxchg(&table->fault->site, 0, site) == 0)
    *table->fault = (weft_Fault){site, array, element, elements};
  table->has_failed = true;
}
static inline long weft_index(weft_Table* table, int site, int array, long index, long length) {
  if ((ulong)index < (ulong)length) return index;
  weft_fail(table, site, array, index, length);
  return 0;
}
__attribute__((always_inline))
static inline bool weft_allows(weft_Table* table, int site, int space, ulong base, ulong at, ulong unit, ulong count) {
  if ($unknownSpaces >> space & 1) return true;
  int home = -1;
  bool is_in_any = false;
  for (int k = 0; k < $slots; ++k) {
    if (weft_spaces[k] != space || table->begins[k] == 0) continue;
    const bool is_in = unit * count <= table->sizes[k] && at - table->begins[k] <= table->sizes[k] - unit * count;
    if (base - table->begins[k] <= table->sizes[k]) {
      if (is_in) return true;
      home = k;
    }
    is_in_any |= is_in;
  }
  if (home < 0 && is_in_any) return true;
  const long first = home < 0 ? 0 : (long)(at - table->begins[home]) / (long)unit;
  weft_fail(table, site, home < 0 ? 0 : weft_arrays[home], first < 0 ? first : first + count - 1, home < 0 ? 0 : table->sizes[home] / unit);
  return false;
}
#define WEFT_NOTE(slot, address, bytes) (weft_table->begins[slot] = (ulong)(address), weft_table->sizes[slot] = (bytes))
#define WEFT_AT(site, space, name, unit, count, base, index) ({ \
  __auto_type weft_base = base; \
  __auto_type weft_at = weft_base + index; \
  weft_allows(weft_table, site, space, (ulong)weft_base, (ulong)weft_at, unit, count) ? weft_at : (__typeof__(weft_at))weft_table->name; })
#define WEFT_AFTER(site, space, name, unit, count, index, base) WEFT_AT(site, space, name, unit, count, base, index)
#define WEFT_START(spare) \
  private long16 weft_private_spare[$privateSpare]; \
  local long16 weft_local_spare[$localSpare]; \
  weft_Table weft_table[1] = {{{0}, {0}, false, (global weft_Fault*)spare, weft_private_spare, spare + 1, weft_local_spare, weft_constant_spare}};
)";

bool is_array(CXType type) { return type.kind == CXType_ConstantArray || type.kind == CXType_IncompleteArray; }
// libclang gives an array parameter its declared type, even in expressions.
bool is_pointer(CXCursor operand) { return type_of(operand).kind == CXType_Pointer || is_array(type_of(operand)); }

CXType target_of(CXCursor pointer) {
  const CXType type = type_of(pointer);
  return is_array(type) ? clang_getArrayElementType(type) : clang_getPointeeType(type);
}

CXCursor without_brackets(CXCursor cursor) {
  while (cursor.kind == CXCursor_ParenExpr) cursor = operands_of(cursor)[0];
  return cursor;
}

bool is_unary(CXCursor cursor, CXUnaryOperatorKind kind) { return clang_getCursorUnaryOperatorKind(cursor) == kind; }

// The array, if the expression is its conversion to a pointer.
std::optional<CXCursor> decayed_array(CXCursor cursor) {
  if (!is_conversion(cursor) || type_of(cursor).kind != CXType_Pointer) return std::nullopt;
  const CXCursor array = without_brackets(operands_of(cursor)[0]);
  const bool is_object = array.kind == CXCursor_DeclRefExpr || array.kind == CXCursor_MemberRefExpr ||
                         array.kind == CXCursor_ArraySubscriptExpr || array.kind == CXCursor_StringLiteral ||
                         array.kind == CXCursor_CompoundLiteralExpr || is_unary(array, CXUnaryOperator_Deref);
  return is_object && is_array(type_of(array)) ? std::optional(array) : std::nullopt;
}

// The object that a field or an element is part of, unless it is reached through a pointer.
std::optional<CXCursor> whole_of(CXCursor part) {
  if (part.kind != CXCursor_MemberRefExpr && part.kind != CXCursor_ArraySubscriptExpr) return std::nullopt;
  const CXCursor first = operands_of(part)[0];
  return is_pointer(first)                     ? decayed_array(first)
         : part.kind == CXCursor_MemberRefExpr ? std::optional(without_brackets(first))
                                               : std::nullopt;
}

class CheckAdder final : public Splicer {
 public:
  CheckAdder(const std::string& source, const std::string& entry) : Splicer(source), entry_(entry) {}

  CheckedSource checked() {
    const std::string body = rewritten();
    const auto vectors = [&](AddressSpace space) { return widest_[space] / widest_vector + 1; };
    const Blanks blanks{{"slots", std::to_string(slot_spaces_.size())},
                        {"spaces", fmt::to_string(fmt::join(slot_spaces_, ", "))},
                        {"arrays", fmt::to_string(fmt::join(slot_arrays_, ", "))},
                        {"unknownSpaces", std::to_string(unknown_spaces_)},
                        {"privateSpare", std::to_string(vectors(AddressSpace::own))},
                        {"localSpare", std::to_string(vectors(AddressSpace::local))},
                        {"constantSpare", std::to_string(vectors(AddressSpace::constant))}};
    return {fill(checks_prelude, blanks) + body,
            static_cast<std::size_t>((vectors(AddressSpace::global) + 1) * widest_vector), sites_, arrays_};
  }

 private:
  bool rewrite(CXCursor cursor) override {
    switch (cursor.kind) {
      case CXCursor_FunctionDecl: return function(cursor);
      case CXCursor_VarDecl: return address_space_of(cursor) == AddressSpace::constant && as_constant(cursor);
      case CXCursor_UnaryExpr: return as_constant(cursor);
      case CXCursor_CallExpr: return call(cursor);
      case CXCursor_ForStmt:
      case CXCursor_WhileStmt:
      case CXCursor_DoStmt: return loop(cursor);
      default: return clang_isExpression(cursor.kind) != 0 && (takes_address(cursor) || access(cursor));
    }
  }

  static AddressSpace address_space_of(CXCursor object) { return opencl_c::address_space_of(type_of(object)); }

  // Code that the compiler evaluates, or that nobody does, cannot have checks.
  bool as_constant(CXCursor cursor) {
    const bool was_constant = std::exchange(is_constant_, true);
    visit_children(cursor);
    is_constant_ = was_constant;
    return true;
  }

  bool function(CXCursor cursor) {
    unsigned name = 0;
    clang_getExpansionLocation(clang_getCursorLocation(cursor), nullptr, nullptr, nullptr, &name);
    const unsigned open = source().find('(', name) + 1;
    const int count = clang_Cursor_getNumArguments(cursor);
    const CXCursor body = opencl_c::children_of(cursor).empty() ? cursor : opencl_c::children_of(cursor).back();
    if (name_of(cursor) != entry_) {
      // A kernel could not take the table.
      const std::string head(source().substr(begin_of(cursor), open - begin_of(cursor)));
      replace(begin_of(cursor), count > 0 ? open : source().find(')', open),
              std::regex_replace(head, std::regex(R"(\b(__)?kernel\b)"), "") +
                  (count > 0 ? "weft_Table* weft_table, " : "weft_Table* weft_table"));
    } else if (body.kind == CXCursor_CompoundStmt) {
      std::string parameters = ", global long16* weft_spare";
      std::string start = " WEFT_START(weft_spare)";
      for (int k = 0; k < count; ++k) {
        const CXCursor parameter = clang_Cursor_getArgument(cursor, k);
        if (!is_pointer(parameter)) continue;
        parameters += fmt::format(", ulong weft_bytes{}", k);
        start += fmt::format(" WEFT_NOTE({}, {}, weft_bytes{});", add_slot(parameter, AddressSpace::global),
                             name_of(parameter), k);
      }
      insert(end_of(clang_Cursor_getArgument(cursor, count - 1)), parameters);
      insert(begin_of(body) + 1, start);
    }
    if (body.kind == CXCursor_CompoundStmt) visit_children(body);
    return true;
  }

  // A search that has run off its array might never end. But a loop must not be left by some threads before a barrier.
  bool loop(CXCursor cursor) {
    const std::vector<CXCursor> children = opencl_c::children_of(cursor);
    const CXCursor body = cursor.kind == CXCursor_DoStmt ? children.front() : children.back();
    for (const CXCursor child : children) {
      if (clang_equalCursors(child, body) != 0 && !may_wait(cursor))
        insert(begin_of(body), "if (weft_table->has_failed) break; else ");
      visit(child);
    }
    return true;
  }

  static bool may_wait(CXCursor cursor) {
    if (cursor.kind == CXCursor_CallExpr &&
        (name_of(cursor) == "barrier" || name_of(cursor).find("group_") != std::string::npos))
      return true;
    if (cursor.kind == CXCursor_CallExpr && calls_own_function(cursor)) return true;
    return std::ranges::any_of(opencl_c::children_of(cursor), may_wait);
  }

  bool call(CXCursor cursor) {
    const std::vector<CXCursor> operands = operands_of(cursor);
    const std::span arguments = std::span(operands).subspan(1);
    const std::string name = name_of(cursor);
    if (calls_own_function(cursor)) {
      insert(source().find('(', end_of(operands[0])) + 1, arguments.empty() ? "weft_table" : "weft_table, ");
      std::ranges::for_each(arguments, [&](CXCursor each) { visit(each); });
      return true;
    }
    if (is_constant_ || name == "prefetch" || name.find("group_") != std::string::npos || name.starts_with("__builtin"))
      return false;
    static const std::regex vector_access("v(load|store)(a?)(?:_half)?([0-9]*).*");
    if (std::smatch parts; std::regex_match(name, parts, vector_access)) {
      const int lanes = parts[3].length() > 0 ? std::stoi(parts[3]) : 1;
      replace(cursor,
              fmt::format("{}({}0, WEFT_AFTER({}, (long)(@) * {}, (@)))", name, parts[1] == "store" ? "@, " : "",
                          site_for(arguments.back(), lanes), lanes == 3 && parts[2] == "a" ? 4 : lanes),
              arguments);
      return true;
    }
    for (const CXCursor each : arguments) {
      if (name == "printf" && is_pointer(each)) continue;
      is_pointer(each) ? check_pointer(each) : visit(each);
    }
    return true;
  }

  // The access that the address is of is not made, and a variable that it is part of enters the table.
  bool takes_address(CXCursor cursor) {
    std::optional<CXCursor> object =
        is_unary(cursor, CXUnaryOperator_AddrOf) ? without_brackets(operands_of(cursor)[0]) : decayed_array(cursor);
    if (!object) return false;
    for (std::optional<CXCursor> part = object; part; part = whole_of(*part)) {
      object = part;
      unaccessed_.emplace(begin_of(*part), end_of(*part));
    }
    const bool is_variable = object->kind == CXCursor_DeclRefExpr;
    if (is_constant_ || object->kind == CXCursor_StringLiteral || object->kind == CXCursor_CompoundLiteralExpr) {
      unknown_spaces_ |= 1U << static_cast<unsigned>(address_space_of(*object));
    } else if (is_variable) {
      const CXCursor variable = clang_getCursorReferenced(*object);
      const auto [slot, is_new] = slots_.try_emplace(end_of(variable));
      if (is_new) slot->second = add_slot(variable, address_space_of(variable));
      insert(begin_of(cursor), fmt::format("(WEFT_NOTE({0}, &{1}, sizeof({1})), ", slot->second, name_of(variable)));
    }
    for (const CXCursor each : operands_of(cursor)) visit(each);
    if (is_variable && !is_constant_) insert(end_of(cursor), ")");
    return true;
  }

  bool access(CXCursor cursor) {
    const std::vector<CXCursor> operands = operands_of(cursor);
    const bool is_made = !is_constant_ && !unaccessed_.contains({begin_of(cursor), end_of(cursor)});
    if (cursor.kind == CXCursor_ArraySubscriptExpr) return subscript(cursor, operands, is_made);
    const bool is_arrow = (cursor.kind == CXCursor_MemberRefExpr || is_swizzle(cursor)) && is_pointer(operands[0]);
    if (!is_made || !(is_arrow || is_unary(cursor, CXUnaryOperator_Deref))) return false;
    check_pointer(operands[0]);
    return true;
  }

  bool subscript(CXCursor cursor, std::span<const CXCursor> operands, bool is_made) {
    const std::optional<CXCursor> array =
        type_of(operands[0]).kind == CXType_ExtVector ? operands[0] : decayed_array(operands[0]);
    if (array && clang_getNumElements(type_of(*array)) > 0) {
      visit(*array);
      if (is_made) {
        insert(begin_of(operands[1]), fmt::format("weft_index(weft_table, {}, {}, (", add_site(cursor),
                                                  add_array(std::string(text_of(*array)))));
      }
      visit(operands[1]);
      if (is_made) insert(end_of(operands[1]), fmt::format("), {})", clang_getNumElements(type_of(*array))));
    } else if (is_made) {
      const bool is_swapped = !is_pointer(operands[0]);
      replace(cursor,
              fmt::format("(*{}({}, (@), (@)))", is_swapped ? "WEFT_AFTER" : "WEFT_AT",
                          site_for(operands[is_swapped ? 1 : 0], 1)),
              operands);
    }
    return is_made || array;
  }

  // `p + k` and `&p[k]` keep their base.
  void check_pointer(CXCursor pointer) {
    CXCursor core = pointer;
    while (core.kind == CXCursor_ParenExpr || (is_conversion(core) && !decayed_array(core)))
      core = operands_of(core)[0];
    const bool is_address = is_unary(core, CXUnaryOperator_AddrOf);
    if (is_address) core = without_brackets(operands_of(core)[0]);
    const std::vector<CXCursor> operands = operands_of(core);
    const bool is_offset = is_address ? core.kind == CXCursor_ArraySubscriptExpr
                                      : clang_getCursorBinaryOperatorKind(core) == CXBinaryOperator_Add;
    if (is_offset && is_pointer(operands[0]))
      return replace(pointer, fmt::format("WEFT_AT({}, (@), (@))", site_for(pointer, 1)), operands);
    replace(pointer, fmt::format("WEFT_AT({}, (@), 0)", site_for(pointer, 1)), {&pointer, 1});
  }

  // The first arguments of WEFT_AT.
  std::string site_for(CXCursor pointer, std::int64_t count) {
    const AddressSpace space =
        opencl_c::address_space_of(is_array(type_of(pointer)) ? type_of(pointer) : target_of(pointer));
    const std::int64_t unit = std::max<std::int64_t>(clang_Type_getSizeOf(target_of(pointer)), 1);
    widest_[space] = std::max(widest_[space], unit * count);
    return fmt::format("{}, {}, {}_spare, {}, {}", add_site(pointer), static_cast<int>(space),
                       space_names.at(static_cast<std::size_t>(space)), unit, count);
  }

  std::size_t add_site(CXCursor cursor) {
    sites_.push_back(opencl_c::describe(clang_getCursorLocation(cursor)));
    return sites_.size();
  }

  std::size_t add_array(std::string name) {
    arrays_.push_back(std::move(name));
    return arrays_.size();
  }

  std::size_t add_slot(CXCursor variable, AddressSpace space) {
    slot_spaces_.push_back(static_cast<int>(space));
    slot_arrays_.push_back(add_array(name_of(variable)));
    return slot_spaces_.size() - 1;
  }

  const std::string& entry_;
  bool is_constant_ = false;
  std::set<std::pair<unsigned, unsigned>> unaccessed_;  // The expressions of which only the address is used.
  std::map<unsigned, std::size_t> slots_;               // By the end of a variable's declaration.
  std::vector<int> slot_spaces_;
  std::vector<std::size_t> slot_arrays_;
  unsigned unknown_spaces_ = 0;  // A bit for each in which a pointer may come from what is not in the table.
  std::map<AddressSpace, std::int64_t> widest_;  // The bytes of one access.
  std::vector<std::string> sites_;
  std::vector<std::string> arrays_;
};

}  // namespace

CheckedSource add_checks(const std::string& source, const std::string& entry) {
  return CheckAdder(source, entry).checked();
}

}  // namespace weft::gpu
