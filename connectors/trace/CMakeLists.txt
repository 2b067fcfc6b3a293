pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(accrete_trace STATIC ${sources})
target_link_libraries(accrete_trace PUBLIC accrete_codec PRIVATE PkgConfig::ZLIB)
