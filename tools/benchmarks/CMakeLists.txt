add_executable(accrete-event-times event_times.c)
set_target_properties(accrete-event-times PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(accrete-event-times PRIVATE accrete_trace accrete_engine)

# All that tools/bench runs.
add_custom_target(benchmarks DEPENDS accrete accrete-event-times)
