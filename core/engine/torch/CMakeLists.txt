# This is the back end on libtorch, for the CPU and CUDA.
add_library(lullwork_engine_torch STATIC
  attention.cpp elementwise.cpp experts.cpp kernel_checks.cpp torch_backend.cpp torch_device.cpp torch_tensor.cpp
  kernels/codecs.cpp kernels/cpu_threads.cpp kernels/layers.cpp kernels/matmul.cpp kernels/optimisers.cpp
            kernels/sampling.cpp kernels/thin_matmul.cpp)
lullwork_compile_options(lullwork_engine_torch)
target_link_libraries(lullwork_engine_torch PUBLIC lullwork_engine)

find_package(Torch 2.10 REQUIRED)
# The libraries are linked by file, because the package's own targets would put folders such as /lib/intel64 on the run
# path.
set(torch_parts torch_cpu c10)
if(TARGET torch_cuda)
  find_package(CUDAToolkit REQUIRED)
  list(APPEND torch_parts torch_cuda c10_cuda)
  target_compile_definitions(lullwork_engine_torch PRIVATE LULLWORK_CUDA)
  target_link_libraries(lullwork_engine_torch PRIVATE CUDA::cudart)
  # libtorch's package has enabled the language here, for the cards of TORCH_CUDA_ARCH_LIST.
  target_sources(lullwork_engine_torch PRIVATE cuda_driver.cpp kernels/cuda_launch.cu)
  set_target_properties(lullwork_engine_torch PROPERTIES CUDA_ARCHITECTURES OFF CUDA_STANDARD 20
                                                         CUDA_RUNTIME_LIBRARY Shared)
else()
  target_sources(lullwork_engine_torch PRIVATE without_cuda.cpp)
endif()
lullwork_unity_build(lullwork_engine_torch)
foreach(part IN LISTS torch_parts)
  if(WIN32)
    get_target_property(library ${part} IMPORTED_IMPLIB_RELEASE)
  else()
    get_target_property(library ${part} LOCATION)
  endif()
  target_link_libraries(lullwork_engine_torch PRIVATE ${library})
endforeach()
target_include_directories(lullwork_engine_torch SYSTEM PRIVATE ${TORCH_INCLUDE_DIRS})

# libtorch's parallel_for is compiled into its caller, so that file needs OpenMP.
set_source_files_properties(kernels/cpu_threads.cpp PROPERTIES COMPILE_OPTIONS ${LULLWORK_OPENMP_OPTIONS})
if(MSVC)
  return()
endif()
set_source_files_properties(kernels/codecs.cpp kernels/layers.cpp kernels/optimisers.cpp kernels/sampling.cpp
                            kernels/thin_matmul.cpp
                            PROPERTIES COMPILE_OPTIONS "-O3;${LULLWORK_LANE_OPTIONS}")
target_compile_options(lullwork_engine_torch PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fopenmp-simd>)
target_link_options(lullwork_engine_torch INTERFACE -fopenmp)
