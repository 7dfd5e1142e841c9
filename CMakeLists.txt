cmake_minimum_required(VERSION 3.25)
project(libtune VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Ranks GPU launch configurations without a GPU")

option(TUNE_BUILD_TESTS "Build the tests" OFF)
option(TUNE_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(TUNE_BUILD_PYTHON "Build the Python module" OFF)
option(TUNE_BUILD_FUZZER "Build the fuzzer, with Clang" OFF)
option(TUNE_WERROR "Treat compiler warnings as errors" OFF)
option(TUNE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

set(TUNE_NOTICES "" CACHE PATH "A folder of the libraries' notices, for packages to carry")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# The hot loops are vectorised by hand, so -O3 would mostly add build time.
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Fused multiply-add would round differently from Python, and between instruction sets.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -ffp-contract=off
                    $<$<BOOL:${TUNE_WERROR}>:-Werror>)
# From version 15, g++ finds these on paths that cannot be taken, in Boost and in virtual calls.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 15)
  add_compile_options(-Wno-array-bounds -Wno-stringop-overflow)
endif()
# A project that includes this one often sets no build type.
add_compile_options($<$<CONFIG:>:-O2>)
if(TUNE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS
                      -DTUNE_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/embed.cmake)
include(cmake/unity.cmake)
add_subdirectory(libtune)
add_subdirectory(apps)
if(TUNE_BUILD_PYTHON)
  add_subdirectory(apps/python)
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  include(cmake/install.cmake)
endif()

if(TUNE_BUILD_TESTS OR TUNE_BUILD_BENCHMARKS)
  # NVIDIA's calculator is proprietary, so it is only ever an oracle, and only if it is installed.
  find_path(TUNE_CUDA_OCCUPANCY_DIR cuda_occupancy.h HINTS ENV CUDA_HOME /usr/local/cuda
            PATH_SUFFIXES include)
  add_library(tune_oracle INTERFACE)
  if(TUNE_CUDA_OCCUPANCY_DIR)
    target_include_directories(tune_oracle SYSTEM INTERFACE ${TUNE_CUDA_OCCUPANCY_DIR})
    target_compile_definitions(tune_oracle INTERFACE TUNE_CUDA_OCCUPANCY_H)
  endif()
  if(EXISTS ${TUNE_CUDA_OCCUPANCY_DIR}/cuda.h)
    target_compile_definitions(tune_oracle INTERFACE TUNE_CUDA_H)
  endif()
  target_compile_definitions(tune_oracle INTERFACE TUNE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endif()
if(TUNE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(TUNE_BUILD_FUZZER)
  add_subdirectory(tests/fuzz)
endif()
if(TUNE_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
