// What the tests of stitching pipelines share.
#pragma once

#include <string>
#include <vector>

#include "tests/elements/pipeline.h"

namespace seamline::test {

/// Two fisheyes of 320x240, 80 degrees apart, for a panorama of 400x160.
extern const char* const two_camera_rig;

/// Gives the rig's text to every element of the pipeline that takes one.
void set_rig_everywhere(const Pipeline& pipeline, const std::string& rig);

/// Each of the settings, after a space and the prefix.
std::string prefixed(const std::string& prefix, const std::string& settings);

/// Over the colour channels of two RGBA frames.
double rgba_psnr(const Sample& a, const Sample& b);

/// The same, against the ideal panorama of the two-camera rig at time 0.
double likeness_to_scene(const Sample& frame);

/// A picture file as RGBA.
Sample decode_picture(const std::string& path);
/// All frames of a video file, likewise.
std::vector<Sample> decode_video(const std::string& path);

/// How far features of one RGBA frame lie from the same in the other, in pixels, at the median.
double median_shift(const Sample& a, const Sample& b);

}  // namespace seamline::test
