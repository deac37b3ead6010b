# It needs libclang, so it is a module that is loaded when a body first runs as written.
weft_layer(rewriter SOURCES checks.cpp cuda.cpp cuda_prelude.cpp module.cpp splicer.cpp USES gpu opencl_c LINKS weft_cursors)
weft_module(rewriter LINKS weft_rewriter weft_cursors weft_opencl_c)
