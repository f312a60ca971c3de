lullwork_room(SOURCES agent.cpp heartbeat.cpp history.cpp home.cpp input_fetcher.cpp project_client.cpp
              USES net platform protocol)
