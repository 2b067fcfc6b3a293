pkg_check_modules(RDKAFKA REQUIRED IMPORTED_TARGET rdkafka>=2.0.2)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(accrete_kafka STATIC ${sources})
target_include_directories(accrete_kafka PUBLIC ..)
target_link_libraries(accrete_kafka PUBLIC accrete_pipeline accrete_shards accrete_codec PRIVATE PkgConfig::RDKAFKA)
