// A libFuzzer target for sequences of requests; script.h gives the format. With
// REPLAN_FUZZ_SEEDS set, it writes its seeds into that directory.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <string>

#include "server/base/log.h"
#include "tests/fuzz/script.h"

namespace replan::fuzz {

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  server::StartLog("error");
  if (const char* const directory = std::getenv("REPLAN_FUZZ_SEEDS")) {
    int count = 0;
    for (const std::string& seed : ListSeedScripts()) {
      std::ofstream(directory + ("/seed-" + std::to_string(count++))) << seed;
    }
  }
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size,
                                          size_t max_size, unsigned seed) {
  Script script = ParseScript({data, data + size});
  MutateScript(script, seed);
  const std::string text = PrintScript(script);
  if (text.size() > max_size) return size;
  std::ranges::copy(text, data);
  return text.size();
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const ScriptResult script_result =
      PlayScript(ParseScript({data, data + size}));
  if (script_result.check_status.ok()) return 0;
  std::cerr << "BROKEN PROMISE: " << script_result.check_status.message()
            << '\n';
  std::abort();
}

}  // namespace replan::fuzz
