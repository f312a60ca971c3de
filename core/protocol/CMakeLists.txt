lullwork_room(SOURCES invite.cpp payloads.cpp people_messages.cpp plain_text.cpp project_messages.cpp refusal.cpp
                      work_messages.cpp
              USES jobs storage)
