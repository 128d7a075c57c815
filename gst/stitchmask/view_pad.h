// A source pad of stitchmask: one view, and all of it that the application and downstream touch.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "gst/base/pad_queue.h"
#include "gst/base/qos.h"
#include "gst/gobject/element_type.h"
#include "gst/gobject/reviewed_settings.h"
#include "gst/stitchmask/mouse_steering.h"
#include "gst/stitchmask/settings.h"
#include "gst/stitchmask/view_follower.h"

namespace seamline::gst {

/// The events that describe the stream which all views are of, but for its start and its caps.
using StickyEvents = std::vector<std::shared_ptr<GstEvent>>;

class ViewPad {
 public:
  using Instance = GstPad;
  using Class = GstPadClass;
  using Type = ElementType<ViewPad>;

  /// Keeps the pad alive.
  struct Reference {
    Owned<GstPad> pad;
    ViewPad& operator*() const { return Type::of(pad.get()); }
    ViewPad* operator->() const { return &Type::of(pad.get()); }
  };

  static GType type();
  /// A pad for this element, which has yet to add it.
  static Reference make(GstElement* element, const char* pad_template, const char* name);
  /// An element's pads, with `src` first.
  static std::vector<Reference> all_of(GstElement* element);

  static void class_init(Class* klass);
  explicit ViewPad(Instance* pad);
  ViewPad(const ViewPad&) = delete;
  ViewPad& operator=(const ViewPad&) = delete;
  ~ViewPad();

  [[nodiscard]] GstPad* pad() const { return pad_; }
  /// "src_1: " for a request pad, to start a message with.
  [[nodiscard]] std::string prefix() const;

  ReviewedSettings<ViewProperties>& settings() { return settings_; }
  /// Names another object that has this view's properties. Its control bindings steer the view, and
  /// the mouse sets its properties.
  void set_owner(GstObject* owner) { g_weak_ref_set(&owner_, owner); }
  /// Call from the `notify` of this pad or its owner, for any property.
  void review(GParamSpec* property);
  /// From now on, a setting that cannot be with this rig is refused with a warning. Without one, it
  /// is the stream that finds the fault, and ends.
  void guard_settings(std::shared_ptr<const Rig> rig) { guarding_rig_.set(std::move(rig)); }
  void change_guarding_rig(const std::shared_ptr<const Rig>& rig) {
    guarding_rig_.update([&](auto& held) { held = held ? rig : nullptr; });
  }
  void sync_controllers(GstClockTime stream_time);
  void set_picture(std::optional<SteeredPicture> picture) { picture_.set(std::move(picture)); }

  /// Those that have been set since the last call.
  SteeredAngles take_steered() { return steered_.exchange(0); }
  /// Where a view that follows the play is looking, which the mouse goes on from.
  void set_followed_look(const std::optional<Look>& look) { followed_look_.set(look); }

  Qos& qos() { return *qos_; }
  PadQueue& queue() { return queue_; }
  /// What downstream said to the last frame.
  [[nodiscard]] GstFlowReturn flow() const {
    return is_linked() ? flow_.load() : GST_FLOW_NOT_LINKED;
  }
  /// To more than the ghost pad of a bin around the element.
  [[nodiscard]] bool is_linked() const;
  /// True if downstream has asked for it since the last call.
  bool take_reconfigure();

  /// On the pad's own thread.
  void push_caps(GstCaps* caps);
  /// These go through the queue. A frame is dropped if the pad no longer has its caps by then.
  void send_frame(Owned<GstBuffer> frame, GstCaps* caps, std::int64_t period,
                  const StickyEvents& events);
  void send_event(GstEvent* event, const StickyEvents& events);
  void flush(GstEvent* start_or_stop);

 private:
  bool take_event(Owned<GstEvent> event);
  bool navigate(GstEvent* event);
  [[nodiscard]] Owned<GstObject> owner();
  void start_stream();
  void push_missing(const StickyEvents& events);
  void push_frame(GstBuffer* frame, GstCaps* caps, const StickyEvents& events);

  GstPad* pad_;
  GstElement* element_ = nullptr;
  GWeakRef owner_{};
  ReviewedSettings<ViewProperties> settings_;
  Locked<std::shared_ptr<const Rig>> guarding_rig_;
  Locked<std::optional<SteeredPicture>> picture_;  ///< None until it is drawn.
  Locked<MouseSteering> mouse_;
  std::atomic<unsigned> steered_ = 0;
  Locked<std::optional<Look>> followed_look_;
  std::unique_ptr<Qos> qos_;
  std::atomic<GstFlowReturn> flow_ = GST_FLOW_OK;
  PadQueue queue_;
};

}  // namespace seamline::gst
