find_library(PARTITA_CCTZ cctz REQUIRED)

partita_sources(sources .)
partita_layer(runtime ${sources})
target_link_libraries(partita_runtime PRIVATE ${PARTITA_CCTZ})
