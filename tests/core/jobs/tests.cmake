lullwork_test_library(example_jobs SOURCES core/jobs/example_jobs.cpp LINKS lullwork_jobs)
lullwork_unit_test(core/jobs/test_job_json.cpp example_jobs)
lullwork_unit_test(core/jobs/test_job_kinds.cpp example_jobs)
