// `--snapshot`: an output as it is after every so many steps of the loop that computes it, written as the run goes.
#pragma once

#include "frontends/catalog/entry.hpp"
#include "runtime/loop_hook.hpp"
#include "services/driver/request.hpp"

namespace weft::driver {

class Snapshots final : public runtime::LoopHook {
 public:
  /// The program is that of the plan. Throws InputError unless a loop carries each output that is asked for.
  Snapshots(const Request& request, const catalog::Entry& entry, const catalog::Instance& instance,
            const ir::Program& program);

  std::int64_t enter(runtime::LoopState& state) override { return until_next(state); }
  std::int64_t visit(const runtime::LoopState& state) override;

 private:
  struct Series {
    ir::ArrayId result;  // Of the loop.
    std::string before;  // The file's name is this, the step, and `after`.
    std::size_t digits;
    std::string after;

    std::string name_at(std::int64_t step) const;
  };

  std::int64_t until_next(const runtime::LoopState& state) const;

  std::int64_t every_;
  std::vector<Series> series_;
};

}  // namespace weft::driver
