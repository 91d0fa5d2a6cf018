include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# Shared, with the engine hidden inside, so that its users need none of the engine's dependencies.
add_library(perrin_library SHARED sum.cpp)
set_target_properties(perrin_library PROPERTIES OUTPUT_NAME perrin EXPORT_NAME perrin
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/perrin/*.hpp)
target_sources(perrin_library PUBLIC FILE_SET HEADERS BASE_DIRS ${PROJECT_SOURCE_DIR}/include
               FILES ${headers})
target_compile_features(perrin_library PUBLIC cxx_std_20)
target_link_libraries(perrin_library PRIVATE perrin_machine)
target_link_options(perrin_library PRIVATE LINKER:--exclude-libs,ALL
                    $<$<NOT:$<BOOL:${PERRIN_SANITIZE}>>:LINKER:--no-undefined>)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/perrin)
write_basic_package_version_file(perrin-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS perrin)
install(TARGETS perrin_library EXPORT perrin FILE_SET HEADERS)
install(EXPORT perrin NAMESPACE perrin:: FILE perrin-config.cmake DESTINATION ${package})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/perrin-config-version.cmake DESTINATION ${package})
