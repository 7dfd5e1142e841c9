# Compiles each folder of the present directory as one translation unit. Library headers take
# longer to compile and to lint than most files here do, so this more than halves a clean build.
# Names in unnamed namespaces must therefore differ within a folder.
function(tune_unity target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    # Highway includes a file again for each instruction set.
    file(STRINGS ${source} alone REGEX "foreach_target")
    cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE relative)
    string(REGEX MATCH "^[a-z_]+/" folder ${relative})
    string(REPLACE "/" "" folder "in_${folder}")
    if(NOT alone)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
    endif()
  endforeach()
endfunction()
