add_library(accrete_pipeline STATIC batch.c budget.c bulk.c graphs.c meter.c pipeline.c reader.c rota.c writer.c)
target_include_directories(accrete_pipeline PUBLIC ..)
target_link_libraries(accrete_pipeline PUBLIC accrete_engine Threads::Threads)
