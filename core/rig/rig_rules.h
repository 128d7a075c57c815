// What makes a rig valid, whichever file or program it came from.
#pragma once

#include <string>

#include "kernels/geometry/lens.h"
#include "kernels/geometry/projection.h"
#include "seamline/rig.h"

namespace seamline {

[[noreturn]] void refuse_rig(const std::string& message);

/// The shortest text that reads back as the number, in any locale.
std::string number_text(double number);

/// Each throws, and lists the names, if there is no such one.
kernels::LensModel lens_model_named(const std::string& name);
kernels::Projection projection_named(const std::string& name);

/// The metres that a top-down view may be across.
inline constexpr double least_span = 0.01;
inline constexpr double most_span = 1e5;

inline bool is_top_down(const Output& output) { return output.projection == "top-down"; }

/// 0 passes too.
void check_span(double span);
/// Throws if the projection needs a ground, and the rig has none.
void check_projection(const Rig& rig, const std::string& projection);
void check_camera_count(std::size_t count);
void check_camera(const Camera& camera);
void check_output(const Output& output);
void check_rig(const Rig& rig);

}  // namespace seamline
