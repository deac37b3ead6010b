#include "backends/cpu/run/compiled_nest.hpp"

#include <atomic>
#include <bit>

#include "backends/cpu/run/reducers.hpp"
#include "base/memory.hpp"
#include "weft/error.hpp"

namespace weft::cpu {
namespace {

// What the generated code calls. No exception can pass through that code, so one is kept until it has returned.
struct NestHost {
  const CompiledNest& compiled;
  const runtime::CheckReporter& reporter;
  std::vector<std::pair<std::int64_t, std::shared_ptr<std::byte>>> buffers;  // Their capacities, and their memory.
  std::exception_ptr error{};

  static std::byte* reserve(NestHost* host, std::int64_t which, std::int64_t count) noexcept try {
    auto& [capacity, memory] = host->buffers[which];
    const DType type = host->compiled.signature.buffers[which];
    if (count > capacity || count < 0) {
      capacity = element_count(type, std::array{count}) + capacity;
      memory = allocate(capacity * size_of(type));
    }
    return memory.get();
  } catch (...) {
    host->error = std::current_exception();
    return nullptr;
  }

  static void report(NestHost* host, std::int64_t which, const ir::Bits* details) noexcept try {
    const compiler::Check& check = host->compiled.nest.checks[which];
    host->reporter(check, {details, check.details.size()});
  } catch (...) {
    host->error = std::current_exception();
  }
};

template <class Pointer>
std::int64_t as_word(Pointer pointer) {
  return std::bit_cast<std::int64_t>(pointer);
}

}  // namespace

bool CompiledNest::run(const ir::Frame& frame, std::int64_t begin, std::int64_t end, const std::stop_token& stop,
                       const runtime::CheckReporter& report) const {
  NestHost host{*this, report, decltype(NestHost::buffers)(signature.buffers.size())};
  std::int64_t stopped = 0;
  std::atomic<bool> cancelled = false;
  const std::stop_callback on_stop(stop, [&] { cancelled = true; });
  std::vector<std::int64_t> arguments{begin,
                                      end,
                                      as_word(&stopped),
                                      as_word(&cancelled),
                                      as_word(&host),
                                      as_word(&NestHost::reserve),
                                      as_word(&NestHost::report)};
  for (const ir::ArrayId array : signature.arrays) arguments.push_back(as_word(frame[array].data));
  for (const ir::VariableId variable : signature.variables)
    arguments.push_back(ir::from_bits<std::int64_t>(frame.variables[slot(variable)]));
  for (const auto& [kind, type, has_factors] : signature.reducers)
    arguments.push_back(as_word(row_reducer(kind, type, has_factors)));
  function(arguments.data());
  if (host.error) std::rethrow_exception(host.error);
  if (cancelled) throw Cancelled();
  return stopped != 0;
}

}  // namespace weft::cpu
