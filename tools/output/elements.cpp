#include "tools/output/elements.h"

#include "core/runtime/arguments.h"

namespace seamline::output {

GstElement* add_described(GstBin* bin, const std::string& description) {
  GError* error = nullptr;
  GstElement* element = gst_parse_bin_from_description_full(
      description.c_str(), TRUE, nullptr,
      GstParseFlags(GST_PARSE_FLAG_FATAL_ERRORS | GST_PARSE_FLAG_NO_SINGLE_ELEMENT_BINS), &error);
  if (element == nullptr) refuse(std::string("GStreamer says: ") + gst::adopt(error)->message);
  gst_bin_add(bin, element);
  return element;
}

void Gate::close(GstPad* pad) {
  pad_ = pad;
  probe_ = gst_pad_add_probe(
      pad, GstPadProbeType(GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER),
      [](GstPad*, GstPadProbeInfo*, gpointer) { return GST_PAD_PROBE_OK; }, nullptr, nullptr);
}

void Gate::open() {
  if (const gulong probe = probe_.exchange(0)) gst_pad_remove_probe(pad_, probe);
}

}  // namespace seamline::output
