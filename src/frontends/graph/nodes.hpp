// Each kind of node as a catalog entry, under its points' own names.
#pragma once

#include <set>

#include "frontends/catalog/entry.hpp"
#include "frontends/graph/graph.hpp"

namespace weft::graph {

/// A constant named in `set` becomes a parameter, and any other an input port.
catalog::Entry kernel_entry(const Kernel& kernel, const opencl_c::Lifted& lifted, const std::string& label,
                            const std::set<std::string>& set);

catalog::Entry saved_entry(const std::string& saved, const std::string& label);

}  // namespace weft::graph
