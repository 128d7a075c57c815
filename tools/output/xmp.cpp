#include "tools/output/xmp.h"

#include "gst/gobject/owned.h"

namespace seamline::output {

std::string timecode_xmp(const GstVideoTimeCode& code) {
  const auto& [frames, seconds, flags, jam] = code.config;
  std::string format = std::to_string(frames / seconds);
  if (seconds == 1001) {
    const bool drops = (flags & GST_VIDEO_TIME_CODE_FLAGS_DROP_FRAME) != 0;
    format = frames == 24000
                 ? "23976"
                 : std::to_string(frames * 100 / seconds) + (drops ? "Drop" : "NonDrop");
  }
  return R"(<rdf:Description rdf:about="" xmlns:xmpDM="http://ns.adobe.com/xmp/1.0/DynamicMedia/">)"
         R"(<xmpDM:startTimecode xmpDM:timeFormat=")" +
         format + R"(Timecode" xmpDM:timeValue=")" +
         gst::take_string(gst_video_time_code_to_string(&code)) + R"("/></rdf:Description>)";
}

std::string xmp_packet(const std::string& descriptions) {
  if (descriptions.empty()) return "";
  return R"(<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF )" + std::string(rdf_namespace) + '>' +
         descriptions + "</rdf:RDF></x:xmpmeta>";
}

}  // namespace seamline::output
