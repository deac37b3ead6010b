// `weft new`: a whole application to start from.
#pragma once

#include <string>
#include <vector>

#include "weft/source.hpp"

namespace weft::cluster {

struct SkeletonOptions {
  std::string name;
  std::vector<std::string> variables{"x:float32:in", "y:float32:out"};  // Each is NAME:TYPE:in or NAME:TYPE:out.
  std::vector<std::string> devices{"cpu"};
  std::string scheme = "gather";  // Or "all-to-all".
  std::string schedule = "static";
  int groups = 2;
};

/// Throws InputError for a name, a variable or a device that will not do.
std::vector<SourceFile> skeleton_of(const SkeletonOptions& options);

}  // namespace weft::cluster
