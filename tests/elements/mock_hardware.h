#pragma once

#include "tests/elements/harness.h"

namespace seamline::test {

/// A real one would be chosen in place of a mock, or of the software that a test expects.
inline Obstacle needs_no_hardware_encoder() {
  for (const char* element : {"nvh264enc", "nvv4l2h264enc", "vah264enc", "vah264lpenc"}) {
    if (needs_element(element).empty()) return "the test is for a machine with no hardware encoder";
  }
  return "";
}

/// While this lives, the programs that a test starts find the encoders of tests/mocks/encoders.
class MockHardware {
 public:
  MockHardware(const char* hardware, const char* driver) {
    const fs::path registry = scratch_ / "registry.bin";
    if (fs::exists(usual_registry_)) fs::copy_file(usual_registry_, registry);
    g_setenv("GST_REGISTRY_1_0", registry.c_str(), TRUE);
    const std::string path = usual_path_ + ':' + build_path("tests/mocks/encoders").string();
    g_setenv("GST_PLUGIN_PATH", path.c_str(), TRUE);
    g_setenv("MOCK_ENCODERS", hardware, TRUE);
    g_setenv("MOCK_DRIVER", driver, TRUE);
  }
  MockHardware(const MockHardware&) = delete;
  MockHardware& operator=(const MockHardware&) = delete;
  ~MockHardware() {
    g_setenv("GST_REGISTRY_1_0", usual_registry_.c_str(), TRUE);
    g_setenv("GST_PLUGIN_PATH", usual_path_.c_str(), TRUE);
  }

 private:
  static std::string variable(const char* name, const std::string& otherwise = "") {
    return g_getenv(name) != nullptr ? g_getenv(name) : otherwise;
  }

  Scratch scratch_;
  std::string usual_registry_ = variable("GST_REGISTRY_1_0", variable("GST_REGISTRY"));
  std::string usual_path_ = variable("GST_PLUGIN_PATH");
};

}  // namespace seamline::test
