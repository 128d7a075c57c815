#include "gst/plugin.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/runtime/unwinder.h"
#include "seamline_config.h"

#define PACKAGE "seamline"

GST_DEBUG_CATEGORY(seamline_debug);

namespace {

gboolean register_elements(GstPlugin* plugin) {
  using namespace seamline::gst;
  seamline::share_unwinder();
  GST_DEBUG_CATEGORY_INIT(seamline_debug, "seamline", 0, "Seamline's elements");
  const std::vector<std::pair<const char*, GType>> elements{
      {"stitchmask", stitch_mask_get_type()}, {"stitchsrc", stitch_src_get_type()},
      {"stereossd", stereo_ssd_get_type()},   {"rigtestsrc", rig_test_src_get_type()},
      {"gpuadd", gpu_add_get_type()},         {"gpuflip", gpu_flip_get_type()},
      {"gpureduce", gpu_reduce_get_type()},   {"scoreboard", scoreboard_get_type()},
  };
  return std::ranges::all_of(elements, [&](const auto& element) {
    return gst_element_register(plugin, element.first, GST_RANK_NONE, element.second);
  });
}

}  // namespace

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, seamline,
                  "Stitches live cameras into one panorama, on the GPU or the CPU",
                  register_elements, SEAMLINE_VERSION, "MIT/X11", "Seamline", "Seamline")
