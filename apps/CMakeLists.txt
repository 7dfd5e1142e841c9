file(GLOB sources CONFIGURE_DEPENDS tune/*.cpp)
add_executable(tune ${sources})
tune_unity(tune)
target_link_libraries(tune PRIVATE libtune::libtune Boost::program_options fmt::fmt)
