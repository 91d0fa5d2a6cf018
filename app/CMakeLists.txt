find_package(CLI11 REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(nlohmann_json REQUIRED)
find_package(TBB REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(UDUNITS_LIBRARY udunits2 REQUIRED)
find_path(UDUNITS_INCLUDE_DIR udunits2.h PATH_SUFFIXES udunits2 REQUIRED)

# What opens the devices, which the public library needs too.
file(GLOB machine_sources CONFIGURE_DEPENDS *.cpp)
add_library(perrin_machine STATIC ${machine_sources})
perrin_compile_together(perrin_machine)
target_link_libraries(perrin_machine PUBLIC perrin_core perrin_cpu
                      PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(perrin_machine PRIVATE PERRIN_VERSION="${PROJECT_VERSION}")
if(PERRIN_HAS_CUDA)
  target_link_libraries(perrin_machine PUBLIC perrin_gpu)
  target_compile_definitions(perrin_machine PRIVATE PERRIN_HAS_CUDA)
endif()

# What does no heavy arithmetic.
file(GLOB light_sources CONFIGURE_DEPENDS cli/*.cpp config/*.cpp io/*.cpp run/*.cpp)
# What only the program needs. It may use validation/, which itself uses the library.
file(GLOB entry_point CONFIGURE_DEPENDS cli/main.cpp cli/validate.cpp cli/sweep.cpp sweep/*.cpp)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${machine_sources} ${light_sources} ${entry_point})
list(REMOVE_ITEM light_sources ${entry_point})
set(dependencies
    perrin_machine HDF5::HDF5 nlohmann_json::nlohmann_json TBB::tbb Threads::Threads)

add_library(perrin_app_light OBJECT ${light_sources})
perrin_compile_together(perrin_app_light)
perrin_optimise_lightly(perrin_app_light)
target_link_libraries(perrin_app_light
  PRIVATE ${dependencies} ${YAML_CPP_LIBRARIES} ${UDUNITS_LIBRARY} OpenMP::OpenMP_CXX)
target_include_directories(perrin_app_light SYSTEM PRIVATE ${UDUNITS_INCLUDE_DIR})

add_library(perrin_app STATIC ${sources})
perrin_compile_together(perrin_app)
target_link_libraries(perrin_app PUBLIC ${dependencies} PRIVATE perrin_app_light OpenMP::OpenMP_CXX)

add_executable(perrin ${entry_point})
perrin_compile_together(perrin sweep)
target_include_directories(perrin SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
perrin_optimise_lightly(perrin)
target_link_libraries(perrin PRIVATE perrin_app perrin_validation CLI11::CLI11)
