#include "tools/serve/studio.h"

#include "core/rig/rig_rules.h"
#include "core/runtime/arguments.h"
#include "gst/input/wiring.h"
#include "tools/output/video_encoder.h"
#include "tools/properties.h"
#include "tools/serve/branch.h"
#include "tools/serve/refusal.h"
#include "tools/serve/settings.h"

namespace seamline::serve {
namespace {

constexpr std::chrono::seconds warning_lifetime{60};

}  // namespace

Studio::Studio(const Show& show, SavedState& saved)
    : show_(show),
      saved_(saved),
      pipeline_(gst::make_element("pipeline")),
      source_(gst::add_element(GST_BIN(pipeline_.get()), "stitchsrc")),
      stitch_(gst_bin_get_by_name(GST_BIN(source_), "stitch")),
      cameras_(source_, show, saved),
      scoreboard_(saved) {
  g_object_set(source_, "is-live", TRUE, nullptr);
  apply_settings(GST_OBJECT(source_), show.source_settings);
  apply_settings(GST_OBJECT(stitch_.get()), show.stitch_settings);
  use_rig(show.rig);
  saved_.restore("rig", to_json(show.rig),
                 [&](const Json& text) { use_rig(parse_rig(text.get<std::string>())); });
  for (const std::string& warning : show.rig.warnings) log_line(warning);
}

void Studio::start(std::function<void(const std::string&)> failed) {
  failed_ = std::move(failed);
  gst_bus_add_watch(
      GST_ELEMENT_BUS(pipeline_.get()),
      [](GstBus*, GstMessage* message, gpointer self) -> gboolean {
        static_cast<Studio*>(self)->see(message);
        return TRUE;
      },
      this);
  // After a failure, the pipeline would flush its error off the bus.
  gst_pipeline_set_auto_flush_bus(GST_PIPELINE(pipeline_.get()), FALSE);
  if (gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE) return;
  const auto error =
      gst::adopt(gst_bus_pop_filtered(GST_ELEMENT_BUS(pipeline_.get()), GST_MESSAGE_ERROR));
  refuse(error ? text_in(error.get()) : "The stitcher does not start");
}

void Studio::see(GstMessage* message) {
  if (Branch::take_error(message)) return;
  switch (message->type) {
    case GST_MESSAGE_ERROR: failed_(text_in(message)); break;
    case GST_MESSAGE_WARNING: {
      const std::string text = text_in(message);
      std::erase_if(warnings_, [](const auto& old) {
        return Clock::now() - old.second.time > warning_lifetime;
      });
      if (!warnings_.contains(text)) log_line(text);
      warnings_[text] = {Clock::now(), message->src == GST_OBJECT(source_) ||
                                           text.find("has moved") != std::string::npos};
      break;
    }
    case GST_MESSAGE_LATENCY: gst_bin_recalculate_latency(GST_BIN(pipeline_.get())); break;
    case GST_MESSAGE_ELEMENT:
      if (const auto note = output::encoder_note(message)) {
        if (note->find("jpegenc") == std::string::npos) log_line(*note);
      } else {
        cameras_.see(gst_message_get_structure(message));
      }
      break;
    default: break;
  }
}

Studio::ViewPad Studio::add_view() {
  if (!has_room()) {
    throw Refusal(Status::conflict, "The show's views and the open previews are at the limit of " +
                                        std::to_string(max_views + 1) + " together");
  }
  auto pad = gst::adopt(views_ == 0 ? gst_element_get_static_pad(source_, "src")
                                    : gst_element_request_pad_simple(source_, "src_%u"));
  if (!pad) throw Refusal(Status::conflict, "The stitcher takes no further view");
  ++views_;
  GstPad* inner = gst::static_pad(stitch_.get(), GST_PAD_NAME(pad.get()));
  return {std::move(pad), GST_OBJECT(inner)};
}

void Studio::remove_view(const ViewPad& view) {
  gst_element_release_request_pad(source_, view.output.get());
  --views_;
}

GstPad* Studio::camera_pad(int input) const {
  return gst::static_pad(stitch_.get(), ("sink_" + std::to_string(input)).c_str());
}

GstPad* Studio::sound_pad() const { return gst::static_pad(source_, "audio"); }

void Studio::use_rig(const Rig& rig) {
  check_rig(rig);
  if (rig.input_count() != cameras_.count()) refuse("The rig has another number of inputs");
  g_object_set(source_, "rig-data", to_json(rig).c_str(), nullptr);
  rig_ = rig;
  ++rig_version_;
}

void Studio::set_rig(const Rig& rig) {
  use_rig(rig);
  saved_.set("rig", to_json(show_.rig), to_json(rig));
}

gst::Owned<GstStructure> Studio::stats() const {
  GstStructure* stats = nullptr;
  g_object_get(source_, "stats", &stats, nullptr);
  return gst::adopt(stats);
}

std::string Studio::backend() const {
  return commands::property_text(GST_OBJECT(source_), "active-backend");
}

std::vector<std::string> Studio::warnings() const {
  std::vector<std::string> recent;
  for (const auto& [text, warning] : warnings_) {
    if (!warning.is_a_cameras && Clock::now() - warning.time < warning_lifetime)
      recent.push_back(text);
  }
  return recent;
}

}  // namespace seamline::serve
