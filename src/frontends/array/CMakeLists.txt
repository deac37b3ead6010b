weft_layer(array
  SOURCES array.cpp call.cpp checks.cpp complex.cpp derivatives.cpp elementwise.cpp extent.cpp fold.cpp gather.cpp iterate.cpp
          joins.cpp linalg.cpp lower.cpp maths.cpp node.cpp order.cpp parts.cpp philox.cpp promote.cpp ragged.cpp random.cpp reduce.cpp
          regions.cpp scan.cpp shapes.cpp sort.cpp stencil.cpp value_numbers.cpp views.cpp
  USES autodiff)
