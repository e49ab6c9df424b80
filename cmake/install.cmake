# What `cmake --install` copies, as the components programs, service, development
# and documentation.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# Headers keep their paths, such as "core/planner/planner.h", below this directory.
set(include_dir ${CMAKE_INSTALL_INCLUDEDIR}/replan)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/replan)
set(data_dir ${CMAKE_INSTALL_DATADIR}/replan)

# Installs replan_NAME as replan::NAME, in a component of find_package(replan).
function(replan_install_libraries component)
  foreach(name ${ARGN})
    set_target_properties(replan_${name} PROPERTIES EXPORT_NAME ${name})
    install(TARGETS replan_${name} EXPORT replan-${component}-targets
            ARCHIVE COMPONENT development INCLUDES DESTINATION ${include_dir})
  endforeach()
  install(EXPORT replan-${component}-targets NAMESPACE replan::
          DESTINATION ${package_dir} COMPONENT development)
endfunction()

# Installs the given public headers, and the project headers that they include
# transitively.
function(replan_install_headers)
  set(pending ${ARGN})
  set(visited "")
  while(pending)
    list(POP_FRONT pending header)
    if(header IN_LIST visited)
      continue()
    endif()
    list(APPEND visited ${header})
    set(path ${PROJECT_SOURCE_DIR}/${header})
    cmake_path(GET header PARENT_PATH directory)
    install(FILES ${path} DESTINATION ${include_dir}/${directory} COMPONENT development)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(STRINGS ${path} lines REGEX "^#include \"(core|client)/")
    string(REGEX MATCHALL "(core|client)/[a-z0-9_/]+\\.h" includes "${lines}")
    list(APPEND pending ${includes})
  endwhile()
endfunction()

replan_install_libraries(core core)
replan_install_headers(core/base/status_macros.h core/formats/import.h
                       core/planner/cost_matrix.h core/planner/planner.h)
set(installed_components core)

if(NOT REPLAN_CORE_ONLY)
  replan_install_libraries(client client proto)
  replan_install_headers(client/client.h client/connection.h client/events.h
                         client/navigator.h client/places.h)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/proto/generated/replan
          DESTINATION ${include_dir} COMPONENT development FILES_MATCHING PATTERN *.h)
  install(DIRECTORY proto/replan DESTINATION ${data_dir}/proto COMPONENT development)
  list(APPEND installed_components client)
endif()

configure_file(cmake/replan-config.cmake.in package/replan-config.cmake @ONLY)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/package/replan-config-version.cmake
                                 COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/replan-config.cmake
              ${PROJECT_BINARY_DIR}/package/replan-config-version.cmake
        DESTINATION ${package_dir} COMPONENT development)

if(REPLAN_BUILD_PROGRAMS)
  install(TARGETS replan-server replan COMPONENT programs)
  install(FILES maps/warehouse.map DESTINATION ${data_dir}/maps COMPONENT programs)
  # systemd reads lib/, whatever the architecture.
  install(FILES deploy/systemd/replan.service DESTINATION lib/systemd/system COMPONENT service)
  install(FILES deploy/systemd/replan.sysusers RENAME replan.conf
          DESTINATION lib/sysusers.d COMPONENT service)
  install(PROGRAMS deploy/make-credentials DESTINATION ${data_dir} COMPONENT service)
endif()

install(FILES CHANGELOG.md TYPE DOC COMPONENT documentation)
install(DIRECTORY docs TYPE DOC COMPONENT documentation)
