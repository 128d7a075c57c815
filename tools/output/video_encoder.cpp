#include "tools/output/video_encoder.h"

#include "core/arguments.h"
#include "tools/output/encoder_chain.h"
#include "tools/output/encoder_choice.h"

namespace seamline::output {
namespace {

constexpr const char* note_name = "seamline-encoder";

void post_note(GstElement* bin, const std::string& text) {
  GstStructure* note = gst_structure_new(note_name, "text", G_TYPE_STRING, text.c_str(), nullptr);
  gst_element_post_message(bin, gst_message_new_element(GST_OBJECT(bin), note));
}

}  // namespace

gst::Owned<GstElement> make_video_encoder(const EncoderSettings& settings) {
  const EncoderChoice choice = choose_encoder(settings);
  auto bin = make_chain(*choice.encoder, settings);
  std::string note = "Encoding " + size_text(settings.width, settings.height) + " with " +
                     with_limit(*choice.encoder);
  if (!choice.passed_over.empty()) {
    note = "These encoders are passed over:" + choice.passed_over + '\n' + note;
  }
  gst_pad_add_probe(
      gst::adopt(gst_element_get_static_pad(bin.get(), "sink")).get(), GST_PAD_PROBE_TYPE_BUFFER,
      [](GstPad* pad, GstPadProbeInfo*, gpointer text) {
        post_note(GST_PAD_PARENT(pad), static_cast<const char*>(text));
        return GST_PAD_PROBE_REMOVE;
      },
      g_strdup(note.c_str()), g_free);
  return bin;
}

std::optional<std::string> encoder_note(GstMessage* message) {
  if (!gst_message_has_name(message, note_name)) return std::nullopt;
  return gst_structure_get_string(gst_message_get_structure(message), "text");
}

}  // namespace seamline::output
