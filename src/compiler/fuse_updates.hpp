// Writing an update's values straight into its result.
#pragma once

#include "compiler/plan.hpp"

namespace weft::compiler {

/// Moves the stages that compute an Update's values into the Update's kernel, if nothing else reads those values.
///
/// It stays in place if the order of the elements cannot matter: each load of the base lies outside the window or, in
/// the last stage, reads the very element that is being replaced. Otherwise it writes a new array if the window is much
/// of the base, and is left alone if not. The reads must be known, and are kept up to date.
void fuse_updates(Plan& plan);

/// For a load in the expression of the update's values: whether each element reads the very one that it replaces.
bool reads_what_it_replaces(const ir::Program& program, const ir::Node& load, const ir::Update& update);

}  // namespace weft::compiler
