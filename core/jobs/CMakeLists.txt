lullwork_room(SOURCES job.cpp job_json.cpp job_output.cpp model_shape.cpp trainer_messages.cpp USES tensors)
