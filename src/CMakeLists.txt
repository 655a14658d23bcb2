set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
include_directories(${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
add_compile_options(-ffunction-sections -fdata-sections)

add_subdirectory(plugin)
add_subdirectory(compiler)
add_subdirectory(metal/source)

# Everything that needs no LLVM header.
file(GLOB runtime_sources CONFIGURE_DEPENDS runtime/*.cpp launch/*.cpp random/*.cpp targets/*/*.cpp
  expression/*.cpp exchange/*.cpp matrix/*.cpp launch/metal/*.cpp)
add_library(ingot_runtime OBJECT ${runtime_sources})
target_compile_definitions(ingot_runtime PRIVATE INGOT_VERSION="${PROJECT_VERSION}")

# The library's own kernels go through the plugin like anyone's.
list(FILTER runtime_sources INCLUDE REGEX "_kernels\\.cpp$")
set_source_files_properties(${runtime_sources} PROPERTIES COMPILE_OPTIONS "${INGOT_KERNEL_FLAGS}")
add_dependencies(ingot_runtime ingot_plugin_linked)

# Tandem fixes every rounding. Its vectors are passed only to functions that are inlined.
file(GLOB random_sources CONFIGURE_DEPENDS random/*.cpp)
set(INGOT_RANDOM_FLAGS -fno-fast-math -ffp-contract=off -Wno-psabi CACHE INTERNAL "")
set_property(SOURCE ${random_sources} APPEND PROPERTY COMPILE_OPTIONS ${INGOT_RANDOM_FLAGS})

find_package(Threads REQUIRED)
add_library(ingot SHARED $<TARGET_OBJECTS:ingot_runtime> $<TARGET_OBJECTS:ingot_compiler>
  $<TARGET_OBJECTS:ingot_metal_source>)
add_library(ingot::ingot ALIAS ingot)
add_dependencies(ingot ingot_plugin_linked)
# Headers fix the layout of the library's types, so a program is built again for each minor version.
set_target_properties(ingot PROPERTIES VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_include_directories(ingot PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(ingot PUBLIC cxx_std_20)
target_compile_options(ingot INTERFACE
  "$<BUILD_INTERFACE:$<$<COMPILE_LANG_AND_ID:CXX,Clang>:${INGOT_KERNEL_FLAGS}>>")
target_link_libraries(ingot PRIVATE $<BUILD_INTERFACE:ingot_llvm_static> Threads::Threads
  ${CMAKE_DL_LIBS})
# The build ID enters every cache key. Static destructors, LLVM's among them, never run
# (runtime/process.cpp), since a detached thread may still be compiling; hence also nodelete.
target_link_options(ingot PRIVATE
  LINKER:--gc-sections,--build-id=fast,--exclude-libs,ALL,-z,nodelete,--wrap=__cxa_atexit
  LINKER:-Bsymbolic-functions)
# Packed relocations make LLVM's tables load faster, but only glibc 2.36 and later can read them.
include(CheckSymbolExists)
check_symbol_exists(DT_RELR elf.h INGOT_HAVE_RELR)
target_link_options(ingot PRIVATE $<$<BOOL:${INGOT_HAVE_RELR}>:LINKER:-z,pack-relative-relocs>)
