weft_test(server SOURCES api_test.cpp jobs_test.cpp runs_test.cpp LINKS Weft::client weft_client_headers weft_formats_headers weft_spectra)
target_compile_definitions(test_server PRIVATE
  WEFT_COMMAND="$<TARGET_FILE:weft_command>" CLIENTS="$<TARGET_FILE_DIR:client_fft>"
  GRAPHS="${PROJECT_SOURCE_DIR}/examples/graphs" SAVED="${PROJECT_SOURCE_DIR}/tests/server/saved")
add_dependencies(test_server weft_command client_compress client_fft)
