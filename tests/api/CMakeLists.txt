weft_test(api SOURCES run_test.cpp LINKS Threads::Threads)
