# The Debian package, which scripts/package makes.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Replan maintainers")
set(CPACK_PACKAGE_DESCRIPTION
    "A gRPC service that repairs vehicles' routes as aisles close and costs change.
Includes the server with its systemd unit, the command-line client, the API's
proto files, and the C++ libraries replan::core and replan::client.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# For make-credentials, and to add the service's user.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "openssl, systemd-standalone-sysusers | systemd")
# Needed only to build against the libraries.
string(JOIN ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS
  libabsl-dev libcsv-dev libgrpc++-dev libnetpbm-dev libpng-dev libprotobuf-dev
  libpugixml-dev libutf8proc-dev libyaml-dev protobuf-compiler-grpc zlib1g-dev)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
    ${CMAKE_CURRENT_LIST_DIR}/deb/postinst ${CMAKE_CURRENT_LIST_DIR}/deb/prerm
    ${CMAKE_CURRENT_LIST_DIR}/deb/postrm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

include(CPack)
