file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(accrete_answers STATIC ${sources})
target_link_libraries(accrete_answers PUBLIC accrete_codec accrete_shards)
