lullwork_room(SOURCES checkpoint.cpp decoder.cpp device.cpp device_model.cpp engine.cpp evaluate_job.cpp fold_job.cpp generate_job.cpp
                      inspect_job.cpp job_inputs.cpp measure_job.cpp optimiser.cpp self_test.cpp train_job.cpp
              USES jobs)

find_package(Torch 2.10 REQUIRED)
# Linked by file: the package's own targets would put folders such as /lib/intel64 on the run path.
set(torch_parts torch_cpu c10)
if(TARGET torch_cuda)
  find_package(CUDAToolkit REQUIRED)
  list(APPEND torch_parts torch_cuda c10_cuda)
  target_compile_definitions(lullwork_engine PRIVATE LULLWORK_CUDA)
  target_link_libraries(lullwork_engine PRIVATE CUDA::cudart)
endif()
foreach(part IN LISTS torch_parts)
  get_target_property(library ${part} LOCATION)
  target_link_libraries(lullwork_engine PRIVATE ${library})
endforeach()
target_include_directories(lullwork_engine SYSTEM PRIVATE ${TORCH_INCLUDE_DIRS})
