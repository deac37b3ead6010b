#include "programs/entries.hpp"

namespace weft::programs {

Entry match_entry() {
  return {"match",
          "Which events trigger which subscribers",
          {{"events", "int32 [E, A]: the attributes of each", {{"E", "A"}}, DType::int32, true},
           {"predicates",
            "int32 [P, 4]: subscriber, attribute, op (0 to 5: == != < <= > >=) and value",
            {{"P", 4}},
            DType::int32,
            true}},
          {{"matches", "int64 [M, 2]: event and subscriber, ascending"}},
          {},
          [](Inputs inputs, const Context&) { return Outputs{library::match(inputs[0], inputs[1])}; }};
}

}  // namespace weft::programs
