#include "frontends/opencl_c/bodies.hpp"

namespace weft::testing {
namespace {

constexpr const char* floats = "float a float b out float y";
constexpr const char* ints = "int a int b out int y";
constexpr const char* vectors = "float4 a float4 b out float4 y";

std::vector<Body> conversions() {
  return {
      {"SmallTypesPromote", "uchar a char b out int y", "y[i] = a[i] * b[i] + (a[i] << 9) + ~a[i];"},
      {"NarrowingWraps", "int a out char y out ushort z", "y[i] = a[i] * 77; z[i] = a[i] * 9001;"},
      {"SignedMeetsUnsigned", "int a uint b out long y", "y[i] = (a[i] < b[i]) + (a[i] + b[i]) + a[i] / (b[i] | 1);"},
      {"LongMeetsUint", "long a uint b out long y", "y[i] = a[i] * b[i] + (a[i] < b[i]);"},
      {"UlongDivides", "ulong a ulong b out ulong y", "y[i] = a[i] / (b[i] | 3) + a[i] % 1000003 + (a[i] >> 7);"},
      {"DivisionTruncates", ints, "int d = b[i] ? b[i] : 7; y[i] = a[i] / d * 100 + a[i] % d;"},
      {"ShiftsAreModular", ints, "y[i] = (a[i] >> b[i]) ^ (int)((uint)a[i] << b[i]) ^ (int)((uint)a[i] >> 33);"},
      {"FloatTruncates", "float a out int y out short z", "y[i] = a[i] * 3; z[i] = (short)-a[i];"},
      {"IntegerBecomesFloat", "uint a long b out float y", "y[i] = a[i] / 7.0f + b[i];"},
      {"DoubleLiteralWidens", "float a out double y", "y[i] = a[i] * 0.1 + 1 / 3.0;"},
      {"CompoundAssignmentConverts", "uchar a float b out uchar y",
       "uchar v = a[i]; v += 200; v >>= 1; v *= 1.5f; v ^= b[i] > 0; y[i] = v;"},
      {"BoolIsZeroOrOne", floats, "bool p = a[i], q = (int)b[i] & 6; y[i] = p + q + !a[i];"},
      {"Increments", ints, "int v = a[i], w = v++; w += ++v; w -= v--; y[i] = w * 64 + --v;"},
      {"CommaAndChainedAssignment", ints, "int p, q; p = q = a[i]; y[i] = (p += 2, q *= b[i], p - q);"},
      {"Literals", ints, "y[i] = a[i] + 'a' + 0x1F + 017 + sizeof(float4) + (b[i] < 0xFFFFFFFF) + (INT_MAX >> 20);"},
      {"SaturatingConversions", "float a int b out uchar y out char z",
       "y[i] = convert_uchar_sat(a[i] * 30); z[i] = convert_char_sat(b[i] * 9);"},
      {"RoundingConversions", "float a out int4 y",
       "y[i] = (int4)(convert_int_rte(a[i] * 4), convert_int_rtp(a[i]), convert_int_rtn(a[i]), "
       "convert_int_rtz(a[i]));"},
      {"Reinterpretation", "float a out uint y out float z",
       "y[i] = as_uint(a[i]) >> 3; z[i] = as_float(as_int(a[i]) & 0x7fffffff);"},
      {"ReinterpretationAcrossWidths", "int a uchar4 b out uchar4 y out uint z",
       "y[i] = as_uchar4(a[i] * 1234567); z[i] = as_uint(b[i]);"},
  };
}

std::vector<Body> control_flow() {
  return {
      {"IfElseChain", floats, "if (a[i] < -4) y[i] = 1; else if (a[i] < b[i]) y[i] = b[i]; else y[i] = -a[i];"},
      {"UnwrittenIsZero", floats, "if (a[i] > b[i]) y[i] = 5;"},
      {"EarlyReturn", floats, "y[i] = 1; if (a[i] < 0) return; y[i] += 2; if (b[i] < 0) return; y[i] *= a[i];"},
      {"ShortCircuitSkipsEffects", ints,
       "int c = 0; if (a[i] > 0 && c++ < b[i] || (c += 10) > 10) c += 100; y[i] = c;"},
      {"ConditionalSkipsEffects", ints, "int c = 1; int v = a[i] > 0 ? c++ : c--; y[i] = v * 10 + c;"},
      {"GuardedDivision", ints, "y[i] = b[i] != 0 && a[i] / b[i] > 1 ? a[i] % b[i] : -1;"},
      {"SwitchFallsThrough", ints,
       "int v = 0; switch (a[i] & 7) { case 0: v += 1; case 1: v += 2; break; default: v = b[i]; case 5: v *= 3; "
       "break; "
       "case 6: return; } y[i] = v;"},
      {"SwitchInLoop", ints,
       "int v = 0; for (int k = 0; k < 9; k++) { switch ((a[i] + k) % 3) { case 0: continue; case 1: v += k; break; } "
       "v ^= b[i]; } y[i] = v;"},
      {"CountedLoop", floats, "float s = 0; for (int k = 0; k < 40; k++) s = s * 0.5f + a[i] * k; y[i] = s;"},
      {"LoopCountsDown", ints, "int s = 0; for (int k = a[i]; k >= b[i]; k -= 3) s += k; y[i] = s;"},
      {"LoopDoubles", ints, "int s = 0, k; for (k = 1; k < a[i] * 40; k <<= 1) s += k ^ b[i]; y[i] = s + k;"},
      {"BreakAndContinue", ints,
       "int s = 0; for (int k = 0; k < 50; ++k) { if (k == a[i]) continue; if (k > b[i] + 20) break; s += k; } y[i] = "
       "s;"},
      {"Collatz", ints,
       "int v = abs(a[i]) + 1, c = 0; while (v != 1) { v = v & 1 ? 3 * v + 1 : v / 2; c++; } y[i] = c;"},
      {"DoRunsOnce", ints,
       "int v = a[i], c = 0; do { v -= 4; if (v % 3 == 0) continue; c++; } while (v > 0); y[i] = c;"},
      {"Euclid", ints, "uint p = abs(a[i]), q = abs(b[i]); while (q) { uint t = p % q; p = q; q = t; } y[i] = p;"},
      {"EndlessLoopWithBreak", ints, "int v = a[i]; for (;;) { if (v > 30) break; v += 7; } y[i] = v;"},
      {"ReturnFromNestedLoops", ints,
       "for (int p = 1; p < 12; p++) for (int q = p; q < 12; q++) if (p * q == a[i] + 25) { y[i] = p * 100 + q; "
       "return; } "
       "y[i] = -1;"},
      {"CounterChangedInside", ints,
       "int s = 0; for (int k = 0; k < 30; k++) { if (k == a[i]) k += 5; s += k; } y[i] = s;"},
      {"NarrowCounterWraps", ints, "int s = 0; for (uchar k = 250; k != (a[i] & 7); k++) s += k; y[i] = s;"},
      {"Shadowing", ints, "int v = a[i]; { int v = b[i]; { int i = 3; v += i; } y[i] = v; } y[i] -= v;"},
      {"OutputAccumulates", floats, "for (int k = 0; k < 20; k++) y[i] += a[i] > k ? b[i] : 1;"},
  };
}

std::vector<Body> structure() {
  return {
      {"Helpers", floats, "y[i] = square(a[i]) + both(a[i], b[i]);",
       "float square(float v) { return v * v; } float both(float p, int q) { if (q < 0) return p; return square(q); }"},
      {"HelperWritesThroughPointers", floats, "float p = a[i], q = b[i]; order(&p, &q); y[i] = p - 2 * q;",
       "void order(float* p, float* q) { if (*p > *q) { float t = *p; *p = *q; *q = t; } }"},
      {"HelperTakesStream", floats, "y[i] = at(a, i - 1, n) + at(b, i + 2, n);",
       "float at(__global const float* v, int k, int n) { return v[clamp(k, 0, n - 1)]; }"},
      {"Macros", ints, "int v = a[i]; TWICE(v += LARGER(b[i], GAIN)); y[i] = v;",
       "#define GAIN 3\n#define LARGER(p, q) ((p) > (q) ? (p) : (q))\n#define TWICE(s) do { s; s; } while (0)\n"},
      {"TypedefsAndEnums", ints, "word w = a[i]; y[i] = w + (b[i] > 0 ? high : low);",
       "typedef ushort word; enum { low = 4, high };"},
      {"Structs", floats, "pair p = {a[i], b[i]}, q = times(p, p); q.im += 1; y[i] = q.re - q.im;",
       "typedef struct { float re, im; } pair; "
       "pair times(pair p, pair q) { pair r = {p.re * q.re - p.im * q.im, p.re * q.im + p.im * q.re}; return r; }"},
      {"NestedStructByPointer", ints, "struct box v = {{1, 2}}; grow(&v, a[i]); y[i] = v.side[0] + v.side[1] + v.tag;",
       "struct box { int side[2]; char tag; }; void grow(struct box* v, int by) { v->side[by & 1] *= by; v->tag = by * "
       "9; }"},
      {"PrivateHistogram", ints,
       "int h[4] = {0}; for (int k = 0; k < 24; k++) h[(a[i] * k + b[i]) & 3]++; y[i] = h[0] + 32 * h[a[i] & 3];"},
      {"InsertionSort", floats,
       "float v[5]; for (int k = 0; k < 5; k++) v[k] = a[(i + k) % n]; for (int k = 1; k < 5; k++) { float t = v[k]; "
       "int j = k; while (j > 0 && v[j - 1] > t) { v[j] = v[j - 1]; j--; } v[j] = t; } y[i] = v[2];"},
      {"PrivateMatrix", ints,
       "int m[2][3] = {{1, 2, 3}, {4, a[i]}}; m[b[i] & 1][2] += 7; y[i] = m[1][1] * m[0][2] + m[1][2];"},
      {"ConstantTable", ints, "y[i] = primes[abs(a[i]) % 6] * scale;",
       "__constant int primes[] = {2, 3, 5, 7, 11, 13}; __constant int scale = 4;"},
      {"TableInBody", ints, "__constant int steps[4] = {5, -1, 8, 2}; y[i] = steps[a[i] & 3];"},
      {"SeveralOutputs", "float a out float p out int q out uchar2 r",
       "p[i] = -a[i]; q[i] = p[i] > 0; r[i] = (uchar2)(q[i], i);"},
  };
}

std::vector<Body> reads() {
  return {
      {"GuardedStencil", floats, "y[i] = (i > 0 ? a[i - 1] : 0) - 2 * a[i] + (i + 1 < n ? a[i + 1] : 0);"},
      {"StencilAfterReturn", floats, "if (i < 2 || i >= n - 2) return; y[i] = a[i - 2] + b[i + 2];"},
      {"WrappedAndReversed", floats, "y[i] = a[(i + n - 3) % n] - b[n - 1 - i];"},
      {"GuardedGather", "float a int b out float y", "y[i] = b[i] >= 0 ? a[b[i]] : -1;"},
      {"PointerArithmetic", floats, "__global const float* p = a + i; y[i] = *p + (i > 4 ? p[-5] : *b);"},
      {"FilterOfConstants", "float a const float w out float y",
       "float s = 0; for (int k = 0; k < sz_w; k++) if (i >= k) s += w[k] * a[i - k]; y[i] = s;"},
      {"AllPairs", floats, "float s = 0; for (int k = 0; k < n; k++) if (k != i) s += fabs(a[k] - a[i]); y[i] = s;"},
      {"PrefixSum", floats, "float s = 0; for (int k = 0; k <= i; k++) s += a[k]; y[i] = s;"},
      {"LinearSearch", floats, "int k = 0; while (k < n && a[k] < b[i]) k++; y[i] = k;"},
      {"LongLoopEndsEarly", floats,
       "for (int k = 0; k < INT_MAX; k++) { if (i + k >= n || a[i + k] > 0) break; y[i]++; }"},
      {"NearestFromInfinity", "float a const float w out float y",
       "float best = INFINITY; for (int k = 0; k < sz_w; k++) best = fmin(best, fabs(a[i] - w[k])); "
       "y[i] = best < 1 ? best : best < 2 ? NAN : -HUGE_VALF;"},
      {"IndexByMad24", floats, "int k = mad24((int)get_global_id(1), n, i); y[k] = a[k] * b[i];"},
      {"BinarySearch", floats,
       "int low = 0, high = n; while (low < high) { int mid = (low + high) / 2; if (a[mid] < b[i]) low = mid + 1; "
       "else high = mid; } y[i] = low;"},
      {"Laplacian2D", floats,
       "int r = get_global_id(1), h = get_global_size(1), k = r * n + i; if (i == 0 || r == 0 || i == n - 1 || r == h "
       "- 1) "
       "{ y[k] = b[k]; return; } y[k] = a[k - 1] + a[k + 1] + a[k - n] + a[k + n] - 4 * a[k];"},
      {"ClampedBox2D", "uchar4 a out uchar4 y",
       "int r = get_global_id(1), h = get_global_size(1); int4 s = 0; for (int v = -1; v <= 1; v++) for (int u = -1; u "
       "<= 1; "
       "u++) s += convert_int4(a[clamp(r + v, 0, h - 1) * n + clamp(i + u, 0, n - 1)]); y[r * n + i] = "
       "convert_uchar4(s / 9);"},
      {"Volume3D", ints,
       "size_t r = get_global_id(1), s = get_global_id(2), h = get_global_size(1), k = (s * h + r) * n + i; "
       "y[k] = a[k] + (s ? b[k - h * n] : 100 * r);"},
  };
}

std::vector<Body> vector_types() {
  return {
      {"VectorArithmetic", vectors, "y[i] = a[i] * 2 - b[i] / 4 + (float4)(1, 2, 3, 4);"},
      {"Swizzles", vectors, "float4 v = a[i].wzyx; v.xz = b[i].s31; v.hi += v.even; y[i] = (float4)(v.lo, v.odd.yx);"},
      {"ComponentsWritten", vectors, "y[i].x = a[i].w; y[i].zw = b[i].xx;"},
      {"VectorComparisonIsMinusOne", "float4 a float4 b out int4 y",
       "y[i] = (a[i] < b[i]) + 2 * (a[i] > 0 && b[i] > 0);"},
      {"VectorConditional", vectors, "y[i] = a[i] > b[i] ? a[i] : -b[i];"},
      {"SmallVectorsDoNotPromote", "uchar8 a uchar8 b out uchar8 y",
       "y[i] = (a[i] + b[i]) / (uchar)2 + (a[i] << (uchar)9);"},
      {"Sixteen", "short16 a out short2 y", "short8 s = a[i].lo + a[i].hi; y[i] = s.s07 - a[i].sAf;"},
      {"Geometry", vectors,
       "float3 c = cross(a[i].xyz, b[i].xyz); y[i] = (float4)(normalize(c + 1000), dot(a[i], b[i]) + distance(a[i], "
       "b[i]));"},
      {"AnyAllSelect", vectors, "int4 m = isless(a[i], b[i]); y[i] = select(a[i], b[i], m) + any(m) + 2 * all(m);"},
      {"DoubleVectors", "double2 a out double2 y", "y[i] = (double2)(length(a[i]), a[i].x * a[i].y);"},
  };
}

std::vector<Body> built_ins() {
  const auto four = [](const std::string& name, const std::string& type, const std::string& list) {
    return Body{name, type + " a " + type + " b out " + type + "4 y",
                type + " p = a[i], q = b[i]; y[i] = (" + type + "4)(" + list + ");"};
  };
  return {
      four("Trigonometry", "float", "sin(p), cos(p), tan(p / 16), atan2(p, q)"),
      four("InverseTrigonometry", "float", "asin(p / 16), acos(p / 16), atan(p), sinpi(p)"),
      four("Exponentials", "float", "exp(p / 4), exp2(p), expm1(p / 99), pow(fabs(p), q / 8)"),
      four("Logarithms", "double", "log(p + 17), log2(p + 17), log10(p + 17), log1p(fabs(q))"),
      four("Hyperbolics", "float", "sinh(p / 4), cosh(p / 4), tanh(p), erf(p / 8)"),
      four("Roots", "float", "sqrt(p), rsqrt(q + 17), cbrt(p), hypot(p, q)"),
      four("Rounding", "float", "floor(p) + 64 * ceil(p), trunc(p), round(p * 8), rint(p * 8)"),
      four("Remainders", "float", "fmod(p, 2.5f), copysign(p, q), fdim(p, q), fma(p, q, mad(p, p, q))"),
      four("Common", "float", "clamp(p, -1.f, 3.f), mix(p, q, 0.25f), step(p, q) + sign(p), smoothstep(-4.f, 4.f, p)"),
      four("NanIsIgnored", "float", "fmin(sqrt(p), q), fmax(q, sqrt(p)), isnan(sqrt(p)), isfinite(1 / floor(q))"),
      four("IntegerBits", "uint", "popcount(p), clz(p), rotate(p, q), bitselect(p, q, 0xF0F0u)"),
      four("IntegerAverages", "int", "hadd(p, q), rhadd(p, q), abs_diff(p, q), mad24(p, q, mul24(p, 3))"),
      four("Saturation", "uchar", "add_sat(p, q), sub_sat(p, q), mul_hi(p, q), max(p, q)"),
      four("HighProducts", "uint", "mul_hi(p, q), min(p, q), clamp(p, 3u, 9u), add_sat(p, q)"),
  };
}

}  // namespace

std::vector<Body> written_bodies() {
  std::vector<Body> all;
  for (const auto& kind : {conversions(), control_flow(), structure(), reads(), vector_types(), built_ins()})
    all.insert(all.end(), kind.begin(), kind.end());
  return all;
}

}  // namespace weft::testing
