find_package(CUDAToolkit REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cu)
if(PERRIN_UNITY)
  # CMake does this for CUDA only from 3.31. The files with most kernels stay apart.
  set(small ${sources})
  list(FILTER small EXCLUDE REGEX "/(force_field|listed_matrix|near_term|wave_term)\\.cu$")
  list(REMOVE_ITEM sources ${small})
  list(TRANSFORM small REPLACE ".+" "#include \"\\0\"\n")
  string(JOIN "" includes ${small})
  file(CONFIGURE OUTPUT together.cu CONTENT "${includes}")
  list(PREPEND sources ${CMAKE_CURRENT_BINARY_DIR}/together.cu)
endif()
add_library(perrin_gpu STATIC ${sources})
# The runtime is static and cuFFT is loaded on demand, so the program starts where CUDA is absent.
target_link_libraries(perrin_gpu PUBLIC perrin_core PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
set_target_properties(perrin_gpu PROPERTIES CUDA_RUNTIME_LIBRARY None CUDA_STANDARD 20)
target_compile_options(perrin_gpu PRIVATE --expt-relaxed-constexpr -Xcompiler=-Wall,-Wextra
                       "$<$<BOOL:${PERRIN_WERROR}>:--Werror=all-warnings;-Xcompiler=-Werror>")
target_compile_definitions(perrin_gpu PRIVATE
                           PERRIN_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
