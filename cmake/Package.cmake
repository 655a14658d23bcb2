# What scripts/package gives to CPack: the installed files as an archive, and as a .deb for /usr.

# The licences of what is linked in, where Debian keeps them.
foreach(package llvm-22-dev zlib1g-dev libzstd-dev libcli11-dev)
  if(EXISTS /usr/share/doc/${package}/copyright)
    file(REAL_PATH /usr/share/doc/${package}/copyright licence)
    install(FILES ${licence} DESTINATION ${doc_folder}/licences RENAME ${package})
  endif()
endforeach()

set(CPACK_PACKAGE_FILE_NAME ingot-${PROJECT_VERSION}-linux-x86_64)
set(CPACK_PACKAGE_CONTACT "The Ingot authors")
set(CPACK_PACKAGE_DESCRIPTION "A runtime with its own compiler, headers, and a plugin for Clang 22.")
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Only building a program needs Clang.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS clang-22)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libcuda.so.1, libopenmpi-dev")
# This also makes the package run ldconfig.
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
include(CPack)
