file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(accrete_shards STATIC ${sources})
target_include_directories(accrete_shards PUBLIC ..)
target_link_libraries(accrete_shards PUBLIC accrete_engine Threads::Threads)
