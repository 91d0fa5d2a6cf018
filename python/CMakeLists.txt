find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(perrin_python NB_SUPPRESS_WARNINGS ${sources})
target_compile_options(nanobind-static PRIVATE -w)
set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
set_target_properties(perrin_python PROPERTIES OUTPUT_NAME _engine)
perrin_compile_together(perrin_python)
target_link_libraries(perrin_python PRIVATE perrin_app)
# Other modules of the same process may bring their own CUDA runtime.
target_link_options(perrin_python PRIVATE LINKER:--exclude-libs,ALL)

if(SKBUILD)
  install(TARGETS perrin_python DESTINATION perrin COMPONENT wheel EXCLUDE_FROM_ALL)
  install(TARGETS perrin DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel EXCLUDE_FROM_ALL)
endif()
