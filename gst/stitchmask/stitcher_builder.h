// Builds the analysis and the views on a thread of its own, while the old ones stay on air.
#pragma once

#include <condition_variable>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "core/image/colour_converter.h"
#include "core/stitch/view/view_renderer.h"
#include "gst/memory/accelerator.h"
#include "gst/stitchmask/settings.h"

namespace seamline::gst {

/// What a view is built from.
struct ViewConfig {
  Size size;
  ViewProperties properties;

  /// True if steering is all that it takes to get from one to the other.
  [[nodiscard]] bool is_built_like(const ViewConfig& other) const;
};

struct BuiltView {
  ViewConfig config;
  Look crop_look;  ///< Where it looked when `crop=auto` was chosen.
  ViewRenderer renderer;
  ColourConverter colours;
};

/// Each new request keeps whatever the last one built that it does not concern.
class StitcherBuilder {
 public:
  struct Request {
    std::shared_ptr<const Rig> rig;
    StitchSettings settings;
    std::map<int, ViewConfig> views;  ///< By a number that is never used again.
    /// While this stays the same, automatic crops do: a camera that is turned back moves no view.
    std::shared_ptr<const Rig> rig_as_read;

    [[nodiscard]] bool is_built_like(const Request& other) const;
  };

  struct Stitch {
    Request request;
    std::shared_ptr<RigAnalysis> analysis;
    std::map<int, std::shared_ptr<BuiltView>> views;
  };

  /// A part of the request that failed is left as it was.
  struct Result {
    Stitch stitch;
    Request asked;
    std::exception_ptr rig_failure;
    std::exception_ptr settings_failure;
    std::map<int, std::exception_ptr> view_failures;
  };

  /// The accelerator must stay open for as long as this lives.
  explicit StitcherBuilder(Accelerator& accelerator);
  StitcherBuilder(const StitcherBuilder&) = delete;
  StitcherBuilder& operator=(const StitcherBuilder&) = delete;
  ~StitcherBuilder();

  /// Replaces a request that has not been started.
  void request(Request request);
  /// That of the last request to finish, once. With `wait`, first lets all finish.
  std::optional<Result> take_result(bool wait);
  /// True if every request's result has been taken.
  [[nodiscard]] bool is_idle() const;
  /// Frees it on the builder's thread: freeing device memory waits for the whole GPU.
  void retire(Stitch stitch);

 private:
  void work();
  Result fulfil(const Request& request);
  void build(const Request& request);

  Accelerator& accelerator_;
  Stitch
      built_;  ///< Only the builder's thread touches it, and of its parts only what never changes.

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Request> request_;
  bool busy_ = false;
  bool closing_ = false;
  std::optional<Result> result_;
  std::vector<Stitch> retired_;
  std::thread thread_;
};

}  // namespace seamline::gst
