# The build-time compiler behind partita_embed(). It needs only the core.
add_executable(partita_embed main.cpp)
partita_settings(partita_embed)
target_link_libraries(partita_embed PRIVATE partita_core)
set_target_properties(partita_embed PROPERTIES OUTPUT_NAME partita-embed EXPORT_NAME embed)
add_executable(partita::embed ALIAS partita_embed)
