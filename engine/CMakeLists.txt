pkg_check_modules(ENGINE_LIBRARIES REQUIRED IMPORTED_TARGET lmdb libxxhash libutf8proc)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(accrete_engine STATIC ${sources})
# The connectors and tests use its internals. tools/package makes libaccrete, which hides them, of its objects.
target_compile_options(accrete_engine PRIVATE -fPIC -fno-semantic-interposition)
target_include_directories(accrete_engine PUBLIC include .)
target_link_libraries(accrete_engine PUBLIC PkgConfig::ENGINE_LIBRARIES m)
