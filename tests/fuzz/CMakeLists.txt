add_executable(tune_fuzz fuzz.cpp)
target_link_libraries(tune_fuzz PRIVATE libtune::libtune)
target_link_options(tune_fuzz PRIVATE -fsanitize=fuzzer)
