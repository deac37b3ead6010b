weft_layer(array
  SOURCES array.cpp checks.cpp elementwise.cpp extent.cpp fold.cpp gather.cpp lower.cpp maths.cpp node.cpp
          philox.cpp promote.cpp random.cpp reduce.cpp shapes.cpp stencil.cpp views.cpp
  USES ir)
