lullwork_room(SOURCES invite.cpp payloads.cpp project_messages.cpp refusal.cpp work_messages.cpp USES jobs storage)
