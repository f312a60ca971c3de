lullwork_unit_test(core/http/test_http_errors.cpp)
