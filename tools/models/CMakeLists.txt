file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(accrete_models STATIC ${sources})
target_include_directories(accrete_models PUBLIC ..)
target_link_libraries(accrete_models PUBLIC accrete_codec)
