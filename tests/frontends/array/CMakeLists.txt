weft_test(array SOURCES collectives_test.cpp complex_test.cpp derivatives_test.cpp elementwise_test.cpp errors_test.cpp joins_test.cpp
                        linalg_test.cpp locations_test.cpp loops_test.cpp ragged_test.cpp random_test.cpp reduce_test.cpp
                        updates_test.cpp views_test.cpp
  LINKS weft_array_headers)
