# Compiles each directory of a target as one unit. Reading headers is most of the work of the
# compiler and of clang-tidy, and this does it once. A directory's files share their private names.
function(perrin_compile_by_directory target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${PERRIN_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH directory)
    cmake_path(RELATIVE_PATH directory BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${directory} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# For code that does no heavy arithmetic, where optimising further costs only time to compile.
function(perrin_optimise_lightly target)
  target_compile_options(${target}
    PRIVATE $<$<CONFIG:Release>:$<IF:$<BOOL:${PERRIN_SANITIZE}>,-O0,-O1>>)
endfunction()
