#include "frontends/opencl_c/clang/cursors.hpp"

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/library.hpp"
#include "frontends/opencl_c/source.hpp"

namespace weft::opencl_c {
namespace {

constexpr unsigned max_errors = 5;
constexpr int max_type_depth = 16;
constexpr std::int64_t max_parts = 1 << 16;

unsigned offset_of(CXSourceLocation location) {
  unsigned offset = 0;
  clang_getExpansionLocation(location, nullptr, nullptr, nullptr, &offset);
  return offset;
}

std::optional<DType> number_from(CXType type) {
  switch (type.kind) {
    case CXType_Bool: return DType::boolean;
    case CXType_Char_S:
    case CXType_SChar: return DType::int8;
    case CXType_UChar: return DType::uint8;
    case CXType_Short: return DType::int16;
    case CXType_UShort: return DType::uint16;
    case CXType_Int: return DType::int32;
    case CXType_UInt: return DType::uint32;
    case CXType_Long: return DType::int64;
    case CXType_ULong: return DType::uint64;
    case CXType_Float: return DType::float32;
    case CXType_Double: return DType::float64;
    case CXType_Enum:
      return number_from(clang_getCanonicalType(clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type))));
    default: return std::nullopt;
  }
}

std::optional<Type> type_within(CXType type, int& budget, int depth);

std::optional<Type> record_from(CXType type, int& budget, int depth) {
  const CXCursor declaration = clang_getTypeDeclaration(type);
  if (declaration.kind != CXCursor_StructDecl) return std::nullopt;
  Type record{Type::Kind::record};
  for (const CXCursor field : children_of(declaration)) {
    if (clang_Cursor_isAnonymousRecordDecl(field) != 0 || clang_Cursor_isBitField(field) != 0) return std::nullopt;
    if (field.kind != CXCursor_FieldDecl) continue;
    const std::optional<Type> member = type_within(clang_getCursorType(field), budget, depth + 1);
    if (!member) return std::nullopt;
    record.members.push_back(*member);
  }
  return record;
}

std::optional<Type> type_within(CXType type, int& budget, int depth) {
  type = clang_getCanonicalType(type);
  if (depth > max_type_depth || --budget < 0 || type.kind == CXType_Invalid ||
      address_space_of(type) == AddressSpace::local)
    return std::nullopt;
  if (type.kind == CXType_Void) return Type{};
  if (const std::optional<DType> base = number_from(type)) return number_type(*base);
  std::optional<Type> whole;
  if (type.kind == CXType_Record) {
    whole = record_from(type, budget, depth);
  } else if (type.kind == CXType_Pointer) {
    if (const auto target = type_within(clang_getPointeeType(type), budget, depth + 1))
      whole = {Type::Kind::pointer, {}, 1, {*target}};
  } else if (const auto element = type_within(clang_getElementType(type), budget, depth + 1)) {
    const std::int64_t length = std::min<std::int64_t>(clang_getNumElements(type), max_parts + 1);
    if (type.kind == CXType_ExtVector) whole = number_type(element->base, length);
    if (type.kind == CXType_ConstantArray) whole = {Type::Kind::array, {}, length, {*element}};
  }
  return whole && whole->size() <= max_parts ? whole : std::nullopt;
}

}  // namespace

std::string take(CXString text) {
  std::string copy = clang_getCString(text) != nullptr ? clang_getCString(text) : "";
  clang_disposeString(text);
  return copy;
}

std::vector<CXCursor> children_of(CXCursor cursor) {
  std::vector<CXCursor> children;
  const auto add = [](CXCursor child, CXCursor, CXClientData list) {
    static_cast<std::vector<CXCursor>*>(list)->push_back(child);
    return CXChildVisit_Continue;
  };
  clang_visitChildren(cursor, add, &children);
  return children;
}

std::vector<CXCursor> operands_of(CXCursor cursor) {
  std::vector<CXCursor> children = children_of(cursor);
  std::erase_if(children, [](CXCursor child) { return clang_isExpression(child.kind) == 0; });
  return children;
}

unsigned begin_of(CXCursor cursor) { return offset_of(clang_getRangeStart(clang_getCursorExtent(cursor))); }
unsigned end_of(CXCursor cursor) { return offset_of(clang_getRangeEnd(clang_getCursorExtent(cursor))); }

std::string describe(CXSourceLocation location) {
  CXString file;
  unsigned line = 0;
  clang_getPresumedLocation(location, &file, &line, nullptr);
  const std::string part = take(file);
  return part == "points" ? std::string(place_of_points) : fmt::format("{}, line {}", part, line);
}

std::optional<Type> type_from(CXType type) {
  int budget = 1024;
  return type_within(type, budget, 0);
}

std::optional<ir::Bits> constant_of(CXCursor expression, DType type) {
  const std::shared_ptr<void> result(clang_Cursor_Evaluate(expression), clang_EvalResult_dispose);
  switch (clang_EvalResult_getKind(result.get())) {
    case CXEval_Int: return ir::convert(ir::to_bits(clang_EvalResult_getAsLongLong(result.get())), DType::int64, type);
    case CXEval_Float:
      return ir::convert(ir::to_bits(clang_EvalResult_getAsDouble(result.get())), DType::float64, type);
    default: return std::nullopt;
  }
}

std::optional<std::vector<int>> lanes_named(std::string_view swizzle, int width) {
  const std::string_view name = swizzle.substr(swizzle.find_last_of(".> \n") + 1);
  std::vector<int> lanes;
  const int half = (width + 1) / 2;
  if (name == "lo" || name == "hi" || name == "even" || name == "odd") {
    for (int k = 0; k < half; ++k)
      lanes.push_back(name == "lo" ? k : name == "hi" ? half + k : 2 * k + (name == "odd" ? 1 : 0));
  } else {
    const bool is_numbered = name.size() > 1 && (name[0] == 's' || name[0] == 'S');
    for (const char letter : name.substr(is_numbered ? 1 : 0)) {
      const std::string_view letters = is_numbered ? "0123456789abcdef" : "xyzwrgba";
      const std::size_t at = letters.find(static_cast<char>(std::tolower(letter)));
      if (at == std::string_view::npos) return std::nullopt;
      lanes.push_back(static_cast<int>(is_numbered ? at : at % 4));
    }
  }
  return !lanes.empty() && std::ranges::max(lanes) < width ? std::optional(lanes) : std::nullopt;
}

AddressSpace address_space_of(CXType type) {
  for (type = clang_getCanonicalType(type); type.kind != CXType_Invalid; type = clang_getArrayElementType(type)) {
    if (const unsigned space = clang_getAddressSpace(type); space >= 1 && space <= 3)
      return static_cast<AddressSpace>(space);
  }
  return AddressSpace::own;
}

Translation::Translation(const std::string& source) : index_(clang_createIndex(0, 0), clang_disposeIndex) {
  const std::string headers = module_folder() / "clang";
  const std::array options{"-x", "cl", "-cl-std=CL1.2", "-target", "spir64", "-nostdinc", "-isystem", headers.c_str()};
  CXUnsavedFile file{"kernel.cl", source.data(), source.size()};
  CXTranslationUnit unit = nullptr;
  const CXErrorCode status =
      clang_parseTranslationUnit2(index_.get(), file.Filename, options.data(), options.size(), &file, 1, 0, &unit);
  if (status != CXError_Success)
    refuse("Clang could not read it (error {}); it may be nested too deeply", static_cast<int>(status));
  unit_.reset(unit, clang_disposeTranslationUnit);
}

std::vector<Diagnostic> Translation::errors() const {
  std::vector<Diagnostic> all;
  for (unsigned k = 0; k < clang_getNumDiagnostics(unit_.get()) && all.size() < max_errors; ++k) {
    const std::shared_ptr<void> diagnostic(clang_getDiagnostic(unit_.get(), k), clang_disposeDiagnostic);
    if (clang_getDiagnosticSeverity(diagnostic.get()) < CXDiagnostic_Error) continue;
    Diagnostic& error = all.emplace_back(Diagnostic{take(clang_getDiagnosticSpelling(diagnostic.get()))});
    CXString file;
    clang_getPresumedLocation(clang_getDiagnosticLocation(diagnostic.get()), &file, &error.line, &error.column);
    error.part = take(file);
  }
  return all;
}

std::vector<CXCursor> Translation::declarations() const {
  std::vector<CXCursor> all = children_of(clang_getTranslationUnitCursor(unit_.get()));
  std::erase_if(all, [](CXCursor each) { return clang_Location_isInSystemHeader(clang_getCursorLocation(each)) != 0; });
  return all;
}

std::optional<std::string> Translation::last_string() const {
  if (!errors().empty()) return std::nullopt;
  const std::shared_ptr<void> result(clang_Cursor_Evaluate(declarations().back()), clang_EvalResult_dispose);
  const char* const text = clang_EvalResult_getAsStr(result.get());
  return text != nullptr ? std::optional<std::string>(text) : std::nullopt;
}

}  // namespace weft::opencl_c
