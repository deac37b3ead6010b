weft_test(chunks SOURCES balance_test.cpp job_test.cpp random_test.cpp rowwise_test.cpp stream_test.cpp
                         ../devices/random_program.cpp
          LINKS weft_api_headers)
