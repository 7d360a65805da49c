add_executable(precompiled main.cpp)
target_link_libraries(precompiled PRIVATE partita::core)
partita_embed(precompiled events
  STRATEGY strategy.json
  SCHEMA schema.json
  FILTER [=[ts >= ${yyyyMMdd-6d};]=])
