#include "tools/plugin.h"

#include <dlfcn.h>

#include <filesystem>

#include "core/runtime/arguments.h"
#include "gst/gobject/owned.h"

namespace seamline::commands {

void load_plugin() {
  gst_init(nullptr, nullptr);
  // The plugin lies at a known place from libseamline, wherever the prefix has been moved to.
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&refuse), &library);
  const auto folder =
      std::filesystem::path(library.dli_fname ? library.dli_fname : "").parent_path();
  std::string reason = "it is neither in " + (folder / "gstreamer-1.0").string();
  reason += " nor on GST_PLUGIN_PATH";
  for (const char* place : {"gstreamer-1.0", "../gst"}) {
    const auto file = folder / place / "libgstseamline.so";
    if (!g_file_test(file.c_str(), G_FILE_TEST_EXISTS)) continue;
    GError* error = nullptr;
    if (gst::adopt(gst_plugin_load_file(file.c_str(), &error))) return;
    reason = gst::adopt(error)->message;
  }
  if (!gst::adopt(gst_element_factory_find("stitchsrc"))) {
    refuse("The plugin libgstseamline.so cannot be loaded: " + reason);
  }
}

}  // namespace seamline::commands
