find_package(PkgConfig REQUIRED)
pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET fftw3 fftw3f)
pkg_check_modules(HIGHWAY REQUIRED IMPORTED_TARGET libhwy)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(perrin_cpu STATIC ${sources})
target_link_libraries(perrin_cpu PUBLIC perrin_core
                      PRIVATE OpenMP::OpenMP_CXX PkgConfig::FFTW PkgConfig::HIGHWAY)
# Processors older than AVX2 run the baseline code, which halves the time to compile.
target_compile_definitions(perrin_cpu PRIVATE "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4)")
if(PERRIN_SANITIZE)
  # Only the code that this machine will run.
  target_compile_definitions(perrin_cpu PRIVATE HWY_COMPILE_ONLY_STATIC)
  target_compile_options(perrin_cpu PRIVATE -march=native)
endif()
# Lets a loop compute both sides of a choice, and so vectorise.
target_compile_options(perrin_cpu PRIVATE -fno-trapping-math)
