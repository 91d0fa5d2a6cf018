file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(perrin_validation STATIC ${sources})
target_link_libraries(perrin_validation PUBLIC perrin_app)
