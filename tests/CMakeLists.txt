find_package(Eigen3 REQUIRED NO_MODULE)
find_package(GTest REQUIRED)

# Compiled once, for all the programs.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(perrin_test_support OBJECT ${support_sources})
perrin_compile_together(perrin_test_support)
perrin_optimise_lightly(perrin_test_support)
target_link_libraries(perrin_test_support
  PUBLIC perrin_app Eigen3::Eigen OpenMP::OpenMP_CXX GTest::gmock GTest::gtest_main)

foreach(suite unit contract validation)
  file(GLOB sources CONFIGURE_DEPENDS ${suite}/*.cpp)
  add_executable(perrin_${suite}_tests ${sources})
  perrin_compile_together(perrin_${suite}_tests)
  perrin_optimise_lightly(perrin_${suite}_tests)
  target_link_libraries(perrin_${suite}_tests PRIVATE perrin_test_support)
  add_test(NAME ${suite} COMMAND perrin_${suite}_tests)
endforeach()
target_link_libraries(perrin_unit_tests PRIVATE perrin_library)
target_compile_definitions(perrin_unit_tests
  PRIVATE PERRIN_FUZZ_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/seeds")
target_link_libraries(perrin_validation_tests PRIVATE perrin_validation)

foreach(name cut_write short_polls)
  add_library(perrin_${name} MODULE preload/${name}.cpp)
  target_link_libraries(perrin_${name} PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(perrin_${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()

add_executable(perrin_product_benchmark benchmarks/product.cpp)
target_link_libraries(perrin_product_benchmark PRIVATE perrin_app)

# It has its own copy of the parsers, since only those should tell the fuzzer where they have been.
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.cpp support/parsers.cpp
     ${PROJECT_SOURCE_DIR}/app/config/*.cpp ${PROJECT_SOURCE_DIR}/app/start/xyz*.cpp
     ${PROJECT_SOURCE_DIR}/app/io/journal.cpp)
if(PERRIN_SANITIZE)
  add_executable(perrin_fuzz EXCLUDE_FROM_ALL ${fuzz_sources})
  perrin_compile_together(perrin_fuzz)
  target_compile_options(perrin_fuzz PRIVATE -fsanitize=fuzzer)
  target_link_options(perrin_fuzz PRIVATE -fsanitize=fuzzer LINKER:--allow-multiple-definition)
  target_include_directories(perrin_fuzz SYSTEM PRIVATE ${UDUNITS_INCLUDE_DIR})
  target_link_libraries(perrin_fuzz PRIVATE perrin_app)
endif()
