#pragma once

#include <gst/gst.h>

#include "tools/serve/saved_state.h"
#include "tools/serve/show.h"

namespace seamline::serve {

/// The addresses that a stitchsrc is given, and what it says of each camera.
class Cameras {
 public:
  Cameras(GstElement* source, const Show& show, SavedState& saved);

  [[nodiscard]] int count() const { return static_cast<int>(cameras_.size()); }
  /// As the API gives it.
  [[nodiscard]] Json describe(int number) const;

  /// Throws unless it is a camera on the network.
  void set_address(int number, const Json& address);
  void reset_address(int number);

  /// Takes the element messages of stitchsrc and stitchmask.
  void see(const GstStructure* news);
  /// For a new rig.
  void forget_knocks();

 private:
  struct Camera {
    std::string address;
    std::string label;
    std::string state = "waiting";
    std::string fault;   ///< Of its connection.
    double knocked = 0;  ///< Degrees.
  };

  void connect(int number, const std::string& address);
  [[nodiscard]] std::string problem_of(const Camera& camera) const;

  GstElement* source_;
  const Show& show_;
  SavedState& saved_;
  std::vector<Camera> cameras_;
};

}  // namespace seamline::serve
