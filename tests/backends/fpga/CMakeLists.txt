# Verilator's runtime leaks a few bytes when a model is unloaded, and no suppression can name code that is gone.
weft_test(fpga
  SOURCES collectives_test.cpp design_test.cpp export_test.cpp operators_test.cpp pipelines_test.cpp programs_test.cpp
          registers_test.cpp ring_test.cpp updates_test.cpp ../random_program.cpp
  LINKS weft_api_headers weft_fpga-sim fmt::fmt
  PROPERTIES ENVIRONMENT_MODIFICATION LSAN_OPTIONS=set:detect_leaks=0)
