weft_test(backends
  SOURCES maths_test.cpp order_test.cpp random_program.cpp random_test.cpp scale_test.cpp
          schedule_test.cpp tiles_test.cpp
  LINKS weft_api_headers)
