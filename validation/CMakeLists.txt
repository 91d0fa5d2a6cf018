file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(perrin_validation STATIC ${sources})
perrin_compile_by_directory(perrin_validation)
target_link_libraries(perrin_validation PUBLIC perrin_app)
