file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(accrete_score STATIC ${sources})
target_include_directories(accrete_score PUBLIC ..)
target_link_libraries(accrete_score PUBLIC accrete_engine PRIVATE accrete_trace)
