// Runs of which only some rows are wanted.
#include "runtime/ranges/rowwise.hpp"

#include "api/handles.hpp"
#include "runtime/chunked_run.hpp"
#include "support/buffers.hpp"
#include "support/errors.hpp"

namespace weft::testing {
namespace {

constexpr std::int64_t length = 1000;
constexpr runtime::Range wanted{100, 300};

// Gives the most items that any kernel has done.
std::int64_t run_excerpt(const std::function<Array(const Array&)>& formula, const Buffer& elements) {
  const Array x = input("x", DType::int32, {"n"});
  const Program program({x}, {{"y", formula(x)}});
  std::int64_t reach = 0;
  const Job job(program, {.policy = balance::by_shares(),
                          .observer = [&](const Event& event) { reach = std::max(reach, event.end - event.begin); }});
  runtime::DeviceSet& device_set = api::Handles::of(job);
  runtime::RowSubset row_subset{wanted, runtime::find_rowwise(device_set.prepared().plan)};
  runtime::RunState state{.row_subset = &row_subset};
  const Buffer got = runtime::run(device_set, {{"x", elements}}, {}, {}, state).outputs[0].second;
  const auto rows_of = [](const Array& all) { return eval(slice(all, 0, wanted.begin, wanted.end)); };
  EXPECT_TRUE(same_bits(rows_of(array(got)), rows_of(formula(array(elements)))));
  return reach;
}

Buffer positions() { return eval(cast(iota(length) * 7 % length, DType::int32)); }

TEST(Excerpts, LeaveOutOtherRowsAndTheirChecks) {
  const auto twice_gathered = [](const Array& x) { return x[x]; };
  EXPECT_EQ(run_excerpt(twice_gathered, positions()), wanted.length());
  EXPECT_EQ(run_excerpt([](const Array& x) { return shift(x, 5, 0, Edge::wrap) + x; }, positions()), wanted.length());
  const Buffer faulty = positions();
  faulty.mutable_values<std::int32_t>()[wanted.begin] = 4321;
  EXPECT_ERROR(Error, run_excerpt(twice_gathered, faulty), "4321");
}

TEST(Excerpts, KeepWhatTheirRowsRestOn) {
  for (const auto& formula : std::vector<std::function<Array(const Array&)>>{
           [](const Array& x) { return x - max(x); },
           [](const Array& x) { return require(x + 1, max(x * 2) == 1998, "the greatest is missing"); },
           [](const Array& x) { return sort(x * 3) + x; },
           [](const Array& x) {
             return iterate(3, {x},
                            [](const auto& now) { return std::vector{shift(now[0], 9, 0, Edge::wrap) + 1}; })[0];
           }})
    EXPECT_EQ(run_excerpt(formula, positions()), length);
}

}  // namespace
}  // namespace weft::testing
