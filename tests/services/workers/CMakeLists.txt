weft_test(workers SOURCES worker_test.cpp DEVICES LINKS weft_workers_headers)
