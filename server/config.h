#ifndef REPLAN_SERVER_CONFIG_H_
#define REPLAN_SERVER_CONFIG_H_

#include <chrono>
#include <cstddef>
#include <string>
#include <vector>

namespace replan::server {

inline constexpr size_t kMiB = size_t{1} << 20;

// The server's configuration. flags.cc documents each field.
struct Config {
  std::string listen = "127.0.0.1:50051";
  std::string http = "127.0.0.1:9464";
  std::string health = "off";
  std::string store = "memory";
  std::string store_file;
  std::string store_password_file;
  double store_timeout_seconds = 5;
  std::string log_level = "info";
  size_t workers = 1;

  double max_search_seconds = 30;
  double session_idle_seconds = 7 * 24 * 3600;
  size_t search_memory_mb = 1024;
  size_t request_memory_mb = 1024;
  size_t max_upload_mb = 128;
  size_t max_maps = 1'000;
  size_t max_sessions = 100'000;
  size_t max_streams = 10'000;
  size_t max_pending = 4'096;

  std::string tls_cert;
  std::string tls_key;
  std::string tls_client_ca;
  std::string token_file;
  bool behind_proxy = false;
  std::vector<std::string> http_hosts;
};

inline std::chrono::nanoseconds FromSeconds(double seconds) {
  return std::chrono::duration_cast<std::chrono::nanoseconds>(
      std::chrono::duration<double>(seconds));
}

}  // namespace replan::server

#endif  // REPLAN_SERVER_CONFIG_H_
