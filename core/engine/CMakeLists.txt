lullwork_room(USES jobs)

find_package(Torch 2.10 REQUIRED)
# Linked by file: the package's own targets would put folders such as /lib/intel64 on the run path.
set(torch_parts torch_cpu c10)
if(TARGET torch_cuda)
  find_package(CUDAToolkit REQUIRED)
  list(APPEND torch_parts torch_cuda c10_cuda)
  target_compile_definitions(lullwork_engine PRIVATE LULLWORK_CUDA)
  target_link_libraries(lullwork_engine PRIVATE CUDA::cudart)
  # libtorch's package has enabled the language here, for the cards of TORCH_CUDA_ARCH_LIST.
  target_sources(lullwork_engine PRIVATE kernels/cuda_launch.cu)
  set_target_properties(lullwork_engine PROPERTIES CUDA_ARCHITECTURES OFF CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY Shared)
endif()
foreach(part IN LISTS torch_parts)
  if(WIN32)
    get_target_property(library ${part} IMPORTED_IMPLIB_RELEASE)
  else()
    get_target_property(library ${part} LOCATION)
  endif()
  target_link_libraries(lullwork_engine PRIVATE ${library})
endforeach()
target_include_directories(lullwork_engine SYSTEM PRIVATE ${TORCH_INCLUDE_DIRS})

# libtorch's loop over threads is compiled into its caller.
set_source_files_properties(kernels/threads.cpp PROPERTIES COMPILE_OPTIONS ${LULLWORK_OPENMP_OPTIONS})
if(MSVC)
  return()
endif()
set_source_files_properties(kernels/coder.cpp kernels/layers.cpp kernels/steps.cpp
                            PROPERTIES COMPILE_OPTIONS "-O3;${LULLWORK_LANE_OPTIONS}")
target_compile_options(lullwork_engine PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fopenmp-simd>)
target_link_options(lullwork_engine INTERFACE -fopenmp)
