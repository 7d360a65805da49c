partita_sources(sources .)
partita_layer(compiler ${sources})
target_link_libraries(partita_compiler PUBLIC partita_runtime partita_grammar partita_vm)
