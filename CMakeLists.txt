cmake_minimum_required(VERSION 3.25)
project(perrin VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Brownian dynamics with hydrodynamic interactions")

option(PERRIN_CUDA "Build the GPU code if a CUDA toolkit is found" ON)
option(PERRIN_PYTHON "Build the Python module, which needs nanobind" OFF)
option(PERRIN_SANITIZE "Build with Clang's ASan and UBSan, and the fuzzer" OFF)
string(COMPARE EQUAL "${SKBUILD}" "" not_by_pip)
option(PERRIN_TESTS "Build the tests" ${not_by_pip})
option(PERRIN_UNITY "Compile files together, for a faster build from scratch" ON)
option(PERRIN_WERROR "Treat compiler warnings as errors" OFF)

if(PERRIN_SANITIZE)
  set(PERRIN_CUDA OFF)
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(cmake/Cuda.cmake)
include(cmake/BuildTime.cmake)

# Loops that call sqrt vectorise only without errno. ISO mode would turn off fused multiply-adds.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-fno-math-errno;-ffp-contract=fast>"
  "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${PERRIN_WERROR}>>:-Werror>")

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 sees an overlap, wrongly, in "text" + std::string.
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>")
endif()

if(PERRIN_SANITIZE)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    message(FATAL_ERROR "PERRIN_SANITIZE needs Clang")
  endif()
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1")
  # Checked loops do not vectorise, and libstdc++ 12 calls what it has itself deprecated.
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fsanitize-ignorelist=${PROJECT_SOURCE_DIR}/cmake/sanitizer-ignorelist.txt
                      -Wno-pass-failed -Wno-deprecated-declarations)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(fmt REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_subdirectory(core)
add_subdirectory(cpu)
if(PERRIN_HAS_CUDA)
  add_subdirectory(gpu)
endif()
add_subdirectory(app)
add_subdirectory(library)
add_subdirectory(validation)
if(PERRIN_PYTHON)
  add_subdirectory(python)
endif()
if(PERRIN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
