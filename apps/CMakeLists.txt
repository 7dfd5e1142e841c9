file(GLOB sources CONFIGURE_DEPENDS tune/*.cpp service/*.cpp)
add_executable(tune ${sources})
tune_unity(tune)
set_source_files_properties(service/http.cpp service/memory.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

target_link_libraries(tune PRIVATE libtune::libtune tune::boost fmt::fmt
                      nlohmann_json::nlohmann_json)
