# Every build with tests compiles this, so that it is checked; only one with ThreadSanitizer links it.
add_library(c11_threads OBJECT c11_threads.c)
if(ACCRETE_SANITIZE MATCHES "thread")
  target_link_libraries(accrete PRIVATE c11_threads)
  target_link_options(accrete PRIVATE LINKER:--wrap=rd_kafka_message_destroy)
endif()
