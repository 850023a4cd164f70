# Defines agentcore::agentcore, the shared library, and agentcore::static.
if(TARGET agentcore::agentcore)
  return()
endif()
get_filename_component(_agentcore_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(agentcore::agentcore SHARED IMPORTED)
set_target_properties(agentcore::agentcore PROPERTIES
  IMPORTED_LOCATION "${_agentcore_prefix}/lib/libagentcore_c.so.@MAJOR@"
  IMPORTED_SONAME "libagentcore_c.so.@MAJOR@"
  INTERFACE_INCLUDE_DIRECTORIES "${_agentcore_prefix}/include")

string(REPLACE " " ";" _agentcore_libs "@SYSTEM_LIBS@")
add_library(agentcore::static STATIC IMPORTED)
set_target_properties(agentcore::static PROPERTIES
  IMPORTED_LOCATION "${_agentcore_prefix}/lib/libagentcore_c.a"
  INTERFACE_INCLUDE_DIRECTORIES "${_agentcore_prefix}/include"
  INTERFACE_LINK_LIBRARIES "${_agentcore_libs}")

unset(_agentcore_libs)
unset(_agentcore_prefix)
