# Clang loads libingot_plugin.so, which checks its version and only then loads the pass.
# It could load neither with a parent project's sanitizers.
# A Clang may have been built without type information.
add_compile_options(-fno-rtti -fno-sanitize=all -Wno-return-type-c-linkage)
add_link_options(-fno-sanitize=all)

ingot_layer(plugin USES abi)
add_library(ingot_pass MODULE embed.cpp fields.cpp front_end.cpp known_types.cpp node_types.cpp
  pass.cpp source_types.cpp static_locals.cpp type_nodes.cpp unit.cpp)
target_link_libraries(ingot_pass PRIVATE ingot_plugin_headers ingot_llvm_headers)

add_library(ingot_plugin MODULE loader.cpp)
target_link_libraries(ingot_plugin PRIVATE ingot_plugin_headers ${CMAKE_DL_LIBS})
add_dependencies(ingot_plugin ingot_pass)

# Asking for remarks, though the pattern matches no pass, makes Clang track source lines without
# emitting debug information. The hash in the pattern tells build caches that the plugin changed.
file(GLOB plugin_sources *.cpp *.hpp ../abi/host_type.hpp ../abi/matched_names.hpp
  ../abi/primitives.hpp ../abi/static_locals.hpp ../abi/unit_format.hpp
  ${PROJECT_SOURCE_DIR}/include/ingot/detail/launch/source.hpp)
set(stamp ${PROJECT_VERSION})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${plugin_sources})
foreach(source IN LISTS plugin_sources)
  file(SHA1 ${source} hash)
  string(SHA1 stamp "${stamp}${hash}")
endforeach()
string(SUBSTRING ${stamp} 0 8 stamp)
set(INGOT_LINE_FLAG -Rpass=ingot-${stamp} CACHE INTERNAL "")
set(INGOT_KERNEL_FLAGS -fpass-plugin=${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libingot_plugin.so
  ${INGOT_LINE_FLAG} CACHE INTERNAL "")

# Ninja compiles a target's files before the libraries that it depends on are linked, but not before
# the custom targets are done.
add_custom_target(ingot_plugin_linked)
add_dependencies(ingot_plugin_linked ingot_plugin)
