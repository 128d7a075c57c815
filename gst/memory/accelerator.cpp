#include "gst/memory/accelerator.h"

#include "core/runtime/gpu_probe.h"
#include "gst/gobject/errors.h"
#include "gst/plugin.h"
#include "seamline/error.h"

namespace seamline::gst {

void Accelerator::install(GstElementClass* klass, Locate locate) {
  const GType type = enum_type<Choice>(
      "GstSeamlineBackend", {{Choice::automatic, "auto", "A GPU if there is one, else the CPU"},
                             {Choice::cuda, "cuda", "An NVIDIA GPU; an error if there is none"},
                             {Choice::cpu, "cpu", "The CPU"}});
  PropertyTable<Settings> table(
      G_OBJECT_CLASS(klass),
      [locate](GObject* object) -> Locked<Settings>& { return locate(object).settings_; });
  table.add({"backend", "Back end", "Whether to work on the GPU or the CPU"}, &Settings::backend,
            type, Mutable::in_ready);
  table.add({"cuda-device-id", "CUDA device",
             "The GPU's number, from 0 (-1: the one that the pipeline uses, or the first)"},
            &Settings::device_id, -1, G_MAXINT, Mutable::in_ready);
  install_property(
      G_OBJECT_CLASS(klass),
      g_param_spec_enum("active-backend", "Active back end",
                        "Where the work is running (auto: the element has not started)", type,
                        static_cast<int>(Choice::automatic), read_only_flags),
      [locate](GObject* object, GValue* value) {
        g_value_set_enum(value, static_cast<int>(locate(object).active_.get().backend));
      });
  klass->set_context = [](GstElement* element, GstContext* context) {
    DeviceContext::offer_context(element, context);
    GST_ELEMENT_CLASS(g_type_class_peek(GST_TYPE_ELEMENT))->set_context(element, context);
  };
}

void Accelerator::open() {
  const Settings settings = settings_.get();
  if (settings.backend != Choice::cpu) {
    try {
      activate({Choice::cuda, DeviceContext::open(element_, settings.device_id)});
      GST_INFO_OBJECT(element_, "using CUDA");
      return;
    } catch (const Error& error) {
      const std::string reason = error.what();
      if (settings.backend == Choice::cuda) {
        throw Error(Error::Kind::device, "backend=cuda needs a GPU, but " + reason);
      }
      // On a machine with GPUs, naming one that is not there is a mistake and not a preference.
      if (settings.device_id >= 0 && dynamic_cast<const NoSuchGpu*>(&error) != nullptr) throw;
      if (has_gpu()) post_warning(element_, "Running on the CPU, because " + reason);
      GST_INFO_OBJECT(element_, "using the CPU: %s", reason.c_str());
    }
  }
  activate({Choice::cpu, nullptr});
}

void Accelerator::close() {
  {
    const ContextGuard context = guard();
    staging_.clear();
  }
  activate({});
}

void Accelerator::activate(Active active) {
  active_.set(std::move(active));
  g_object_notify(G_OBJECT(element_), "active-backend");
}

bool Accelerator::may_use_cuda() const {
  const Choice active = active_.get().backend;
  return (active == Choice::automatic ? settings_.get().backend : active) != Choice::cpu;
}

Stream Accelerator::stream() const {
  const auto device = gpu();
  return device ? device->stream_for(nullptr) : Stream::cpu();
}

bool Accelerator::answer_context_query(GstQuery* query) const {
  if (GST_QUERY_TYPE(query) != GST_QUERY_CONTEXT) return false;
  const auto device = gpu();
  return device && device->answer_context_query(element_, query);
}

}  // namespace seamline::gst
