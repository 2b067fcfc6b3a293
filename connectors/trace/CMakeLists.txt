pkg_check_modules(DECOMPRESSORS REQUIRED IMPORTED_TARGET libzstd zlib)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(accrete_trace STATIC ${sources})
target_link_libraries(accrete_trace PUBLIC accrete_codec PRIVATE PkgConfig::DECOMPRESSORS)
