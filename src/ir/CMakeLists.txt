find_package(nlohmann_json REQUIRED)
weft_layer(ir
  SOURCES compact.cpp edges.cpp factorisation.cpp fold.cpp graph.cpp guard.cpp interpreter.cpp maths.cpp op.cpp over_segments.cpp print.cpp program.cpp
          reduction.cpp rewrite.cpp scalar.cpp serialise.cpp splice.cpp traverse.cpp validate.cpp version_1.cpp
          index/facts.cpp index/flat.cpp index/interval.cpp index/polynomial.cpp index/simplify.cpp index/window.cpp
  USES base
  LINKS nlohmann_json::nlohmann_json)
