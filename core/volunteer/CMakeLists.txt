lullwork_room(SOURCES device_worker.cpp donation.cpp heartbeat.cpp held_unit.cpp history.cpp home.cpp membership.cpp news.cpp policy.cpp
                      preferences.cpp project_cache.cpp project_client.cpp reports.cpp seat.cpp seat_work.cpp settings_file.cpp
                      settings_keys.cpp statistics.cpp supervisor.cpp time_shares.cpp trainer_slot.cpp usage_meter.cpp
                      volunteer.cpp workshop.cpp
              USES corpus net platform protocol)
target_compile_definitions(lullwork_volunteer PRIVATE LULLWORK_VERSION="${PROJECT_VERSION}")
