# Machine code runs on later cards of the same major version. The driver compiles the PTX for all
# the others, when it first meets it.
function(perrin_choose_architectures)
  set(chosen "75;80-real;90")
  if(DEFINED ENV{CUDAARCHS})
    set(chosen "$ENV{CUDAARCHS}")
  elseif(SKBUILD)
    # Each takes minutes, and pip's users wait without a sign of progress.
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                    OUTPUT_VARIABLE card ERROR_QUIET)
    set(chosen 75)
    if(card MATCHES "^([0-9]+)\\.([0-9])" AND card VERSION_GREATER 7.5)
      set(chosen ${CMAKE_MATCH_1}${CMAKE_MATCH_2})
    endif()
  endif()
  set(CMAKE_CUDA_ARCHITECTURES "${chosen}" CACHE STRING "CUDA architectures")
endfunction()

# Sets PERRIN_HAS_CUDA, and enables the language where a toolkit is found.
set(PERRIN_HAS_CUDA OFF)
if(PERRIN_CUDA)
  # The toolkit does not put itself on the PATH.
  set(ENV{PATH} "$ENV{PATH}:/usr/local/cuda/bin")
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    perrin_choose_architectures()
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
