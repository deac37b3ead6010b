#include <fmt/core.h>

#include <array>
#include <random>

#include "frontends/opencl_c/bodies.hpp"

namespace weft::testing {
namespace {

constexpr std::array types{"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"};
constexpr int variables = 5;

// Whatever could overflow is done in an unsigned type, and every loop is bounded, so all that it writes is defined.
// Braced lists keep the draws in one order under any compiler.
class Writer {
 public:
  explicit Writer(std::uint32_t seed) : random_(seed) {}

  std::string body() {
    std::string text = "uint t[4] = {1, 2, 3};\n";
    for (int k = 0; k < variables; ++k) text += fmt::format("{} v{} = a[(i + {}) % n] * 11;\n", pick(types), k, k);
    for (int k = 0; k < 6; ++k) text += statement(3, false) + "\n";
    return text + "y[i] = (long8)(v0, v1, v2, v3, v4, t[0], t[1] ^ t[2], t[3]);";
  }

 private:
  static std::string joined(std::initializer_list<std::string> parts) {
    std::string text;
    for (const std::string& part : parts) text += part;
    return text;
  }
  int below(int count) { return static_cast<int>(random_() % count); }
  template <std::size_t N>
  std::string pick(const std::array<const char*, N>& words) {
    return words.at(below(N));
  }
  std::string variable() { return "v" + std::to_string(below(variables)); }

  std::string value(int depth) {
    if (depth == 0) return below(4) == 0 ? std::to_string(below(300)) : variable();
    const auto part = [&] { return value(below(depth)); };
    switch (below(9)) {
      case 0: return joined({"((", pick(types), ")", part(), ")"});
      case 1:
        return joined({"(", part(), pick(std::array{" < ", " >= ", " == ", " != ", " && ", " || "}), part(), ")"});
      case 2: return joined({"(", part(), pick(std::array{" & ", " | ", " ^ ", " >> "}), part(), ")"});
      case 3: return joined({"(", part(), pick(std::array{" / ", " % "}), "((", part(), " & 15) + 1))"});
      case 4: return joined({"(", part(), " ? ", part(), " : ", part(), ")"});
      case 5: return joined({"t[", part(), " & 3]"});
      case 6: return joined({"a[(uint)", part(), " % n]"});
      case 7: return joined({"(", pick(std::array{"~", "!"}), part(), ")"});
      default: return joined({"((ulong)", part(), pick(std::array{" + ", " - ", " * ", " << "}), part(), ")"});
    }
  }

  std::string block(int depth, bool in_loop) {
    std::string text = "{ ";
    for (int count = 1 + below(3); count > 0; --count) text += statement(depth - 1, in_loop) + " ";
    return text + "}";
  }

  std::string statement(int depth, bool in_loop) {
    const std::string k = "k" + std::to_string(depth);
    switch (below(depth == 0 ? 4 : 10)) {
      case 0: return joined({"t[", value(1), " & 3] += (uint)", value(2), ";"});
      case 1:
        if (in_loop) return joined({"if (", value(1), " & 1) ", pick(std::array{"break", "continue"}), ";"});
        return joined({"if ((", value(2), " & 15) == 7) { y[i].s0 = ", variable(), "; return; }"});
      case 4: return joined({"if (", value(2), " & 1) ", block(depth, in_loop), " else ", block(depth, in_loop)});
      case 5:
        return joined({"for (int ", k, " = 0; ", k, " < (", value(1), " & 7); ", k, "++) { ", variable(), " ^= ", k,
                       "; ", block(depth, true), " }"});
      case 6: return joined({"{ int ", k, " = 0; while (", k, "++ < 5 && ", value(1), ") ", block(depth, true), " }"});
      case 7: return joined({"{ int ", k, " = 3; do ", block(depth, true), " while (--", k, "); }"});
      case 8:
        return joined({"switch (", value(1), " & 3) { case 0: ", block(depth, in_loop),
                       " case 2: ", block(depth, in_loop), " break; default: ", block(depth, in_loop), " }"});
      default: return joined({variable(), pick(std::array{" = ", " ^= ", " += (ulong)"}), value(3), ";"});
    }
  }

  std::mt19937 random_;
};

}  // namespace

Body random_body(std::uint32_t seed) { return {fmt::format("Seed{}", seed), "int a out long8 y", Writer(seed).body()}; }

}  // namespace weft::testing
