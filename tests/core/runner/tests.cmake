lullwork_unit_test(core/runner/test_lazy_trainer.cpp)
