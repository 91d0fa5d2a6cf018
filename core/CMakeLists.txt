find_package(Eigen3 REQUIRED NO_MODULE)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(perrin_core STATIC ${sources})
# A compiler inlines less in a large unit, so the arithmetic has its own.
perrin_compile_together(perrin_core ewald kernels math)
target_include_directories(perrin_core PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_include_directories(perrin_core SYSTEM PUBLIC ${RANDOM123_INCLUDE_DIR})
target_link_libraries(perrin_core PUBLIC fmt::fmt PRIVATE Eigen3::Eigen OpenMP::OpenMP_CXX)
