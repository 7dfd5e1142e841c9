set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS program_options GLOBAL)
find_package(Eigen3 3.4 REQUIRED)
find_package(fmt 9 REQUIRED GLOBAL)
find_package(hwy 1.0 REQUIRED GLOBAL)
find_package(ICU REQUIRED COMPONENTS uc GLOBAL)
find_package(nlohmann_json 3.11 REQUIRED GLOBAL)
find_package(pegtl 3.2 REQUIRED)
find_package(SQLite3 3.35 REQUIRED GLOBAL)
find_package(TBB 2021 REQUIRED GLOBAL)
find_package(tomlplusplus 3.3 REQUIRED)
find_package(ZLIB REQUIRED GLOBAL)
find_library(TUNE_ELF_LIBRARY elf REQUIRED)
find_library(TUNE_CSV_LIBRARY csv REQUIRED)
find_library(TUNE_MD_LIBRARY md REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(libtune STATIC ${sources})
tune_unity(libtune)
add_library(libtune::libtune ALIAS libtune)
set_target_properties(libtune PROPERTIES OUTPUT_NAME tune)
target_compile_features(libtune PUBLIC cxx_std_20)
target_include_directories(libtune PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_compile_definitions(libtune PRIVATE TUNE_VERSION="${PROJECT_VERSION}")
target_link_libraries(libtune PRIVATE
  "$<BUILD_INTERFACE:Boost::headers;Eigen3::Eigen;nlohmann_json::nlohmann_json;taocpp::pegtl>"
  fmt::fmt ICU::uc SQLite::SQLite3 TBB::tbb tomlplusplus::tomlplusplus ZLIB::ZLIB
  ${TUNE_CSV_LIBRARY} ${TUNE_ELF_LIBRARY} ${TUNE_MD_LIBRARY} ${CMAKE_DL_LIBS})
# Highway's headers alone; base/dispatch.hpp says why.
target_include_directories(libtune SYSTEM PRIVATE
                           $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(libtune PRIVATE HWY_DISABLED_TARGETS=HWY_SSSE3 HWY_IS_DEBUG_BUILD=0)

tune_embed(libtune architectures.inc libtune/device/data/architectures/*.toml)
tune_embed(libtune products.inc libtune/device/data/products/*.toml)
tune_embed(libtune templates.inc libtune/spec/templates/*.toml)
