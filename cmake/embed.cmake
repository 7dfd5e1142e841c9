# Compiles text files into a target. `output` is a C++ fragment, made when CMake runs, that lists
# each file as {"name without extension", "contents"}.
function(tune_embed target output pattern)
  file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${pattern})
  set(entries "")
  foreach(file IN LISTS files)
    file(READ ${file} text)
    cmake_path(GET file STEM LAST_ONLY name)
    string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  # Copied only when it differs, so that running CMake again rebuilds nothing.
  file(WRITE ${PROJECT_BINARY_DIR}/embedded/${output}.new "${entries}")
  file(COPY_FILE ${PROJECT_BINARY_DIR}/embedded/${output}.new
       ${PROJECT_BINARY_DIR}/embedded/${output} ONLY_IF_DIFFERENT)
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/embedded)
endfunction()
