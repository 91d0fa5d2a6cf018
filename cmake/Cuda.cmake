# Sets PERRIN_HAS_CUDA, and enables the language where a toolkit is found.
set(PERRIN_HAS_CUDA OFF)
if(PERRIN_CUDA)
  # The toolkit does not put itself on the PATH.
  set(ENV{PATH} "$ENV{PATH}:/usr/local/cuda/bin")
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    # Machine code runs on later cards of the same major version; the PTX serves all the others.
    set(CMAKE_CUDA_ARCHITECTURES "75;80-real;90" CACHE STRING "CUDA architectures")
    enable_language(CUDA)
    if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12)
      message(WARNING "CUDA ${CMAKE_CUDA_COMPILER_VERSION} has no C++20; the GPU code needs 12 or later")
    else()
      set(PERRIN_HAS_CUDA ON)
      # CMake learnt this flag in 3.25.2; Debian 12 has 3.25.1.
      set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    endif()
  endif()
endif()
message(STATUS "GPU code: ${PERRIN_HAS_CUDA}")
