lullwork_room(SOURCES documents.cpp sharding.cpp text_encoding.cpp token_spool.cpp USES jobs storage)
