# Loading and evaluating stand apart from compiling, so a host that only loads pulls in no parser.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
partita_layer(evaluate ${sources})
target_link_libraries(partita_evaluate PUBLIC partita_vm)

partita_sources(sources compile)
partita_layer(core ${sources})
target_link_libraries(partita_core PUBLIC partita_evaluate PRIVATE partita_compiler)
