// Making loops and branches over whole arrays. iterate.hpp offers them to C++, and Python's statements become them.
#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "frontends/array/node.hpp"

namespace weft::lazy {

/// The condition, after all the steps. A lazy array is computed where it is used, if at all; these are computed in
/// order and in the region that uses the result, as statements are. Steps from within a fold or a finished loop are
/// left out.
Array sequence(const std::vector<Array>& steps, const Array& condition = false);

/// A check of that severity which always fails. It comes after `anchor`, and so stays in any loop that that is in.
Array report(ir::Severity severity, std::string message, const std::vector<Array>& details, const Array& anchor);

class LoopBuilder {
 public:
  /// The arrays are real. `free_axes` has for each, or for none, the axes whose extents may change in an iteration.
  LoopBuilder(std::string_view operation, Extent count, std::vector<Array> initial,
              std::vector<ir::AxisSet> free_axes = {});

  const std::vector<Array>& carried() const { return carried_; }
  Array index() const;
  bool varies(const Extent& extent) const;

  /// Gives the loop's node. Its results are the carried arrays and then those that gather the `appended` ones.
  Array close(const Array& stop, const std::vector<Array>& next, const std::vector<Array>& appended = {},
              bool may_be_negative = false);
  Array result(const Array& loop, std::size_t which, DType type, Shape shape) const;
  std::vector<Array> last_values(const Array& loop) const;

 private:
  std::string_view operation_;
  std::shared_ptr<Binder> binder_ = std::make_shared<Binder>(Binder{.is_fold = false});
  Extent count_;
  std::vector<Array> initial_;
  std::vector<ir::AxisSet> free_axes_;
  std::vector<Array> carried_;
};

struct BranchArm {
  std::vector<Array> results;
  Array statements = sequence({});
};

/// The branch's node, and then its results. The arms' results agree in type and rank. An extent that may differ between
/// them is free.
std::vector<Array> make_branch(const Array& condition, std::array<BranchArm, 2> arms, std::vector<Array> checks = {});

}  // namespace weft::lazy
