find_package(benchmark REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(tune_bench ${sources})
tune_unity(tune_bench)
target_compile_definitions(tune_bench PRIVATE TUNE_COMMAND="$<TARGET_FILE:tune>")
target_link_libraries(tune_bench PRIVATE libtune::libtune tune_oracle benchmark::benchmark_main
                      fmt::fmt)
add_dependencies(tune_bench tune)

foreach(report picks default_picks search)
  add_executable(tune_bench_${report} quality/${report}.cpp)
  target_link_libraries(tune_bench_${report} PRIVATE libtune::libtune tune_oracle fmt::fmt)
  add_dependencies(tune_bench tune_bench_${report})
endforeach()
