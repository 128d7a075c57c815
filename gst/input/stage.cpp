#include "gst/input/stage.h"

#include <ranges>
#include <utility>

#include "gst/input/wiring.h"

namespace seamline::gst {

std::vector<Owned<GstElement>> pass_through() {
  std::vector<Owned<GstElement>> chain;
  chain.push_back(make_element("identity"));
  return chain;
}

Stage::Stage(GstBin* parent, const char* name)
    : bin_(add_element(parent, "bin", name)),
      input_(gst_ghost_pad_new_no_target("sink", GST_PAD_SINK)),
      output_(gst_ghost_pad_new_no_target("src", GST_PAD_SRC)) {
  gst_pad_set_element_private(input_, this);
  static constexpr auto stage_of = [](GstPad* pad) -> Stage& {
    return *static_cast<Stage*>(gst_pad_get_element_private(pad));
  };
  const GstPadChainFunction on_buffer = [](GstPad* pad, GstObject*, GstBuffer* buffer) {
    return stage_of(pad).take_buffer(adopt(buffer));
  };
  const GstPadChainListFunction on_list = [](GstPad* pad, GstObject*, GstBufferList* list) {
    GstFlowReturn flow = GST_FLOW_OK;
    for (guint i = 0; i < gst_buffer_list_length(list) && flow == GST_FLOW_OK; ++i) {
      flow = stage_of(pad).take_buffer(adopt(gst_buffer_ref(gst_buffer_list_get(list, i))));
    }
    gst_buffer_list_unref(list);
    return flow;
  };
  const GstPadEventFunction on_event = [](GstPad* pad, GstObject*, GstEvent* event) -> gboolean {
    if (event->type != GST_EVENT_EOS) return stage_of(pad).take_event(adopt(event));
    stage_of(pad).finish();
    gst_pad_push_event(stage_of(pad).output_, event);
    return TRUE;
  };
  const GstPadQueryFunction on_query = [](GstPad* pad, GstObject*, GstQuery* query) {
    return stage_of(pad).answer(query);
  };
  gst_pad_set_chain_function(input_, on_buffer);
  gst_pad_set_chain_list_function(input_, on_list);
  gst_pad_set_event_function(input_, on_event);
  gst_pad_set_query_function(input_, on_query);
  // The elements' own EOS only says that they are drained.
  add_probe(GST_PAD(adopt(gst_proxy_pad_get_internal(GST_PROXY_PAD(output_))).get()),
            GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, [](GstPad*, GstPadProbeInfo* info) {
              return GST_EVENT_TYPE(info->data) == GST_EVENT_EOS ? GST_PAD_PROBE_DROP
                                                                 : GST_PAD_PROBE_OK;
            });
  gst_element_add_pad(bin_, input_);
  gst_element_add_pad(bin_, output_);
  fill(pass_through());  // Seeks and queries cross it from the start.
}

bool Stage::fill(std::vector<Owned<GstElement>> elements) {
  for (const auto& old : std::exchange(elements_, std::move(elements))) discard(old.get());
  GstElement* next = nullptr;
  bool started = true;
  for (const auto& owner : std::views::reverse(elements_)) {
    GstElement* element = owner.get();
    gst_bin_add(GST_BIN(bin_), element);
    intercept_messages(element, [this](GstMessage* message) {
      return message->type == GST_MESSAGE_ERROR && take_error(message);
    });
    if (next == nullptr) {
      gst_ghost_pad_set_target(GST_GHOST_PAD(output_), static_pad(element, "src"));
    } else {
      gst_element_link_pads_full(element, "src", next, "sink", GST_PAD_LINK_CHECK_NOTHING);
    }
    started = gst_element_sync_state_with_parent(element) && started;
    next = element;
  }
  gst_ghost_pad_set_target(GST_GHOST_PAD(input_), static_pad(next, "sink"));
  return started;
}

void Stage::begin(GstCaps* caps) {
  const auto repeat = [&](GstEventType type) {
    for (guint i = 0; auto event = adopt(gst_pad_get_sticky_event(input_, type, i)); ++i) {
      pass(std::move(event));
    }
  };
  repeat(GST_EVENT_STREAM_START);
  pass(adopt(gst_event_new_caps(caps)));
  repeat(GST_EVENT_SEGMENT);
  repeat(GST_EVENT_TAG);
}

void Stage::drain() { pass(adopt(gst_event_new_eos())); }

GstFlowReturn Stage::pass(Owned<GstBuffer> buffer) {
  const auto first = adopt(gst_ghost_pad_get_target(GST_GHOST_PAD(input_)));
  return first ? gst_pad_chain(first.get(), buffer.release()) : GST_FLOW_FLUSHING;
}

bool Stage::pass(Owned<GstEvent> event) {
  // A flush comes on another thread, perhaps between two sets of elements.
  const auto first = adopt(gst_ghost_pad_get_target(GST_GHOST_PAD(input_)));
  return first ? gst_pad_send_event(first.get(), event.release())
               : gst_pad_push_event(output_, event.release());
}

gboolean Stage::answer(GstQuery* query) {
  GstCaps* asked = nullptr;
  if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS) {
    gst_query_parse_caps(query, &asked);
    auto caps = acceptable();
    if (asked != nullptr) {
      caps = adopt(gst_caps_intersect_full(asked, caps.get(), GST_CAPS_INTERSECT_FIRST));
    }
    gst_query_set_caps_result(query, caps.get());
    return TRUE;
  }
  if (GST_QUERY_TYPE(query) == GST_QUERY_ACCEPT_CAPS) {
    gst_query_parse_accept_caps(query, &asked);
    gst_query_set_accept_caps_result(query, gst_caps_can_intersect(asked, acceptable().get()));
    return TRUE;
  }
  return gst_pad_query_default(input_, GST_OBJECT(bin_), query);
}

}  // namespace seamline::gst
