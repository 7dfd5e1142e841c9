find_package(GTest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX /fuzz/[^/]*$)
add_executable(tune_tests ${sources})
tune_unity(tune_tests)
target_compile_options(tune_tests PRIVATE -O1)
target_compile_definitions(tune_tests PRIVATE TUNE_COMMAND="$<TARGET_FILE:tune>")
target_link_libraries(tune_tests PRIVATE libtune::libtune tune_oracle GTest::gmock GTest::gtest_main
                      tune::boost fmt::fmt TBB::tbb)
add_dependencies(tune_tests tune)

include(GoogleTest)
gtest_discover_tests(tune_tests DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 600
  ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
