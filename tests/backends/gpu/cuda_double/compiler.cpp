// A stand-in for NVRTC. Its "machine code" is a shared library that the host's compiler builds from the CUDA source,
// after the library's size in eight bytes.
#include <fmt/core.h>

#include <cstring>

#include "base/environment.hpp"
#include "support/scratch.hpp"

namespace {

constexpr int compilation_failed = 6;

// The driver sets `weft_hardware`. It runs one group at a time, so shared memory is static.
constexpr std::string_view shim = R"(
struct Index { unsigned x; };
typedef unsigned long long Bits;
struct Hardware { Index thread, group; void (*barrier)(); const Bits* (*meet_warp)(Bits); };
extern "C" { Hardware weft_hardware; }
#define threadIdx weft_hardware.thread
#define blockIdx weft_hardware.group
template <class T> T __shfl_sync(unsigned, T value, int lane) {
  Bits word = 0;
  __builtin_memcpy(&word, &value, sizeof value);
  __builtin_memcpy(&value, weft_hardware.meet_warp(word) + lane % 32, sizeof value);
  return value;
}
inline unsigned __ballot_sync(unsigned, bool vote) {
  const Bits* const votes = weft_hardware.meet_warp(vote);
  unsigned mask = 0;
  for (int lane = 0; lane < 32; ++lane) mask |= votes[lane] << lane;
  return mask;
}
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
#define __popc __builtin_popcount
#define __umulhi(a, b) ((unsigned)((Bits)(a) * (b) >> 32))
#define __global__
#define __launch_bounds__(...)
#define __shared__ static
#define __syncthreads() weft_hardware.barrier()
#define __device__
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __threadfence() (void)0
#define __umul64hi(a, b) ((Bits)((unsigned __int128)(Bits)(a) * (Bits)(b) >> 64))
#define __popcll __builtin_popcountll
inline int __clzll(Bits x) { return x == 0 ? 64 : __builtin_clzll(x); }
#define ATOMIC(name, ...) template <class T> T name(T* at, decltype(+*at) x) { const T old = *at; *at = __VA_ARGS__; return old; }
ATOMIC(atomicAdd, old + x) ATOMIC(atomicAnd, old & x) ATOMIC(atomicOr, old | x) ATOMIC(atomicXor, old ^ x) ATOMIC(atomicExch, x)
ATOMIC(atomicMin, x < old ? x : old) ATOMIC(atomicMax, x > old ? x : old)
template <class T> T atomicCAS(T* at, T expected, T x) { return atomicExch(at, *at == expected ? x : *at); }
// The only assembly is the reciprocal root that takes subnormal numbers as 0.
#define asm(...) y = rsqrtf(x < 0x1p-126F && x > -0x1p-126F ? x * 0 : x)
extern "C" int printf(const char*, ...);
#define __uint_as_float(x) __builtin_bit_cast(float, x)
#define __float_as_uint(x) __builtin_bit_cast(unsigned, x)
#define __longlong_as_double(x) __builtin_bit_cast(double, x)
#define __double_as_longlong(x) __builtin_bit_cast(long long, x)
#define ONE(name) extern "C" double name(double); extern "C" float name##f(float);
#define TWO(name) extern "C" double name(double, double); extern "C" float name##f(float, float);
ONE(fabs) ONE(sqrt) ONE(floor) ONE(ceil) ONE(trunc) ONE(rint) ONE(exp) ONE(exp2) ONE(expm1) ONE(log) ONE(log2) ONE(log10)
ONE(log1p) ONE(sin) ONE(cos) ONE(tan) ONE(asin) ONE(acos) ONE(atan) ONE(tanh) ONE(erf)
ONE(acosh) ONE(asinh) ONE(atanh) ONE(cosh) ONE(sinh) ONE(erfc) ONE(exp10) ONE(lgamma) ONE(tgamma) ONE(logb) ONE(round)
TWO(fmod) TWO(copysign) TWO(pow) TWO(atan2) TWO(hypot) TWO(fdim) TWO(fmax) TWO(fmin) TWO(nextafter) TWO(remainder)
#define MORE(name, ...) extern "C" double name(double, __VA_ARGS__); extern "C" float name##f(float, __VA_ARGS__);
MORE(frexp, int*) MORE(ldexp, int)
extern "C" double modf(double, double*); extern "C" float modff(float, float*);
extern "C" double fma(double, double, double); extern "C" float fmaf(float, float, float);
#define MADE(name, ...) inline double name(double x) { return __VA_ARGS__; } inline float name##f(float x) { return name(x); }
namespace made { MADE(cbrt, __builtin_cbrtl(x)) }
using namespace made;
MADE(rsqrt, 1 / sqrt(x)) MADE(sinpi, __builtin_sinl(3.14159265358979323846L * x)) MADE(cospi, __builtin_cosl(3.14159265358979323846L * x))
template <class T> struct Word { static T at(void* word) { return *(T*)word; } };
template <class T> struct Word<T*> { static T* at(void* word) { return (T*)(*(unsigned long*)word << 1 >> 1); } };
template <int... k, class... Ts> void call(void (*kernel)(Ts...), void** words) { kernel(Word<Ts>::at(words[k])...); }
template <class... Ts> void enter(void (*kernel)(Ts...), void** words) { call<__integer_pack((int)sizeof...(Ts))...>(kernel, words); }
template <class... Ts> constexpr int arity(void (*)(Ts...)) { return sizeof...(Ts); }
template <class... Ts> const int* sizes(void (*)(Ts...)) { static const int each[] = {sizeof(Ts)...}; return each; }
struct Entry { void (*run)(void**); int arguments; const int* sizes; bool has_waits; };
)";

std::string with_entries(const std::string& source) {
  constexpr std::string_view opening = "\nKERNEL(";
  std::string text = std::string(shim) + source;
  for (std::size_t at = source.find(opening); at != std::string::npos;) {
    const std::size_t next = source.find(opening, at += opening.size());
    text += fmt::format(
        "extern \"C\" const Entry entry_{0}{{[](void** words) {{ enter({0}, words); }}, arity({0}), sizes({0}), "
        "{1}}};\n",
        source.substr(at, source.find(')', at) - at),
        std::min(source.find("BARRIER", at), source.find("SHUFFLE", at)) < next);
    at = next;
  }
  return text;
}

struct Program {
  std::string source;
  std::string log;
  std::string code;
};

int measure(const std::string& part, std::size_t* size) {
  *size = part.size() + 1;
  return 0;
}

int copy(const std::string& part, char* to) {
  std::memcpy(to, part.c_str(), part.size() + 1);
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names.
extern "C" {

int nvrtcVersion(int* major, int* minor) {
  *major = std::stoi(weft::environment("CUDA_DOUBLE_NVRTC").value_or("12"));
  return *minor = 0;
}
const char* nvrtcGetErrorString(int /*status*/) { return "NVRTC_ERROR_COMPILATION"; }
int nvrtcGetNumSupportedArchs(int* count) { return (*count = 1) - 1; }
int nvrtcGetSupportedArchs(int* architectures) { return (*architectures = 90) - 90; }

int nvrtcCreateProgram(Program** program, const char* source, const char* /*name*/, int /*headers*/,
                       const char* const* /*texts*/, const char* const* /*names*/) {
  *program = new Program{source};
  return 0;
}

int nvrtcDestroyProgram(Program** program) {
  delete *program;
  return 0;
}

int nvrtcCompileProgram(Program* program, int /*count*/, const char* const* /*options*/) {
  const weft::testing::Scratch scratch;
  scratch.write("kernels.cpp", with_entries(program->source));
  const int status =
      std::system(fmt::format("cd '{}' && '" HOST_COMPILER "' -std=c++20 -O1 -w -ffp-contract=off -shared -fPIC "
                              "$CUDA_DOUBLE_FLAGS kernels.cpp -o kernels.so 2>log",
                              scratch.folder().string())
                      .c_str());
  program->log = scratch.read("log");
  const std::string library = scratch.read("kernels.so");
  const std::size_t size = library.size();
  program->code = std::string(reinterpret_cast<const char*>(&size), sizeof size) + library;
  return status == 0 ? 0 : compilation_failed;
}

int nvrtcGetProgramLogSize(Program* program, std::size_t* size) { return measure(program->log, size); }
int nvrtcGetProgramLog(Program* program, char* to) { return copy(program->log, to); }
int nvrtcGetCUBINSize(Program* program, std::size_t* size) { return measure(program->code, size); }
int nvrtcGetCUBIN(Program* program, char* to) { return copy(program->code, to); }
}
// NOLINTEND(readability-identifier-naming)
