# Compiles a target as one unit, or as two, with the directories named after it in the second.
# Headers and their templates are most of the work of the compiler and of clang-tidy, and this does
# it once. A unit's files share their private names.
function(perrin_compile_together target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${PERRIN_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH directory)
    cmake_path(GET directory FILENAME directory)
    set(group main)
    if(directory IN_LIST ARGN)
      set(group apart)
    endif()
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# For code that does no heavy arithmetic, where optimising further costs only time to compile.
function(perrin_optimise_lightly target)
  target_compile_options(${target}
    PRIVATE $<$<CONFIG:Release>:$<IF:$<BOOL:${PERRIN_SANITIZE}>,-O0,-O1>>)
endfunction()
