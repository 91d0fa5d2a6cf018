find_package(Eigen3 REQUIRED NO_MODULE)
find_package(GTest REQUIRED)

# Compiled once, for all the programs.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(perrin_test_support OBJECT ${support_sources})
target_link_libraries(perrin_test_support
  PUBLIC perrin_app Eigen3::Eigen OpenMP::OpenMP_CXX GTest::gmock GTest::gtest_main)

foreach(suite unit contract validation)
  file(GLOB sources CONFIGURE_DEPENDS ${suite}/*.cpp)
  add_executable(perrin_${suite}_tests ${sources})
  perrin_compile_by_directory(perrin_${suite}_tests)
  target_link_libraries(perrin_${suite}_tests PRIVATE perrin_test_support)
  add_test(NAME ${suite} COMMAND perrin_${suite}_tests)
endforeach()
target_link_libraries(perrin_unit_tests PRIVATE perrin_library)
target_link_libraries(perrin_validation_tests PRIVATE perrin_validation)
