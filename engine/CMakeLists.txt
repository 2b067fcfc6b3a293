pkg_check_modules(ENGINE_LIBRARIES REQUIRED IMPORTED_TARGET lmdb libxxhash libutf8proc)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(accrete_engine STATIC ${sources})
set_target_properties(accrete_engine PROPERTIES OUTPUT_NAME accrete)
target_include_directories(accrete_engine PUBLIC include .)
target_link_libraries(accrete_engine PUBLIC PkgConfig::ENGINE_LIBRARIES m)
