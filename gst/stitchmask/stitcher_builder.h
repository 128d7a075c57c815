// Builds stitchers on a thread of its own, while the old one stays on air.
#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "core/image/colour_converter.h"
#include "gst/memory/accelerator.h"
#include "seamline/stitcher.h"

namespace seamline::gst {

class StitcherBuilder {
 public:
  /// All that a stitcher is made from.
  struct Config {
    std::shared_ptr<const Rig> rig;
    StitchSettings settings;
    Framing framing;
    int width = 0;
    int height = 0;

    /// True unless steering is all that it takes to get from one to the other.
    [[nodiscard]] bool differs_from(const Config& other) const;
  };

  struct Plan {
    Config config;
    Stitcher stitcher;
    std::array<ColourConverter, max_cameras> input_colours;
    ColourConverter output_colours;
  };

  struct NewRig {
    std::string path;
    std::string data;
    std::function<void(const Rig&)> check;  ///< Throws if the rig does not suit the cameras.
  };

  struct Request {
    std::optional<NewRig> rig;  ///< If it is bad, a warning is posted and the last good one stays.
    StitchSettings settings;
    Framing framing;
    int width = 0;
    int height = 0;
    Owned<GstStructure> properties;  ///< The same in the user's terms.
  };

  /// Each part is null if there is no news of it.
  struct Result {
    std::unique_ptr<Plan> plan;
    Owned<GstStructure> properties;  ///< Those of the last order that was met.
    std::exception_ptr failure;      ///< Of the last order.
  };

  /// The accelerator must stay open for as long as this lives. `path` is where the rig came from.
  StitcherBuilder(Accelerator& accelerator, std::shared_ptr<const Rig> rig, std::string path);
  StitcherBuilder(const StitcherBuilder&) = delete;
  StitcherBuilder& operator=(const StitcherBuilder&) = delete;
  ~StitcherBuilder();

  /// Replaces an order that has not been started.
  void order(Request order);
  /// With `wait`, first lets all orders finish.
  Result collect(bool wait);
  /// Frees a plan on the planner's thread: freeing device memory waits for the whole GPU.
  void retire(std::unique_ptr<Plan> plan);

 private:
  void work();
  Result fulfil(Request order);
  std::unique_ptr<Plan> build(const Config& config);

  Accelerator& accelerator_;
  /// Only the planner's thread touches these two.
  Config built_;
  std::string rig_path_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Request> order_;
  bool busy_ = false;
  bool closing_ = false;
  Result news_;
  std::vector<std::unique_ptr<Plan>> retired_;
  std::thread thread_;
};

}  // namespace seamline::gst
