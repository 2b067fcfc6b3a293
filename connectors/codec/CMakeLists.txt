pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET yajl)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(accrete_codec STATIC ${sources})
target_include_directories(accrete_codec PUBLIC ..)
target_link_libraries(accrete_codec PUBLIC accrete_engine PkgConfig::YAJL PRIVATE accrete_proto)
