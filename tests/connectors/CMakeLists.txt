foreach(name values records changes traces streams graphs)
  accrete_test(connectors_${name} SOURCES test_${name}.c transcript.c LIBRARIES accrete_trace z zstd)
endforeach()
accrete_test(connectors_shards SOURCES test_shards.c LIBRARIES accrete_shards)
