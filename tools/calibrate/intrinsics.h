// `--intrinsics`: lenses that are known.
#pragma once

#include "tools/calibrate/calibration.h"

namespace seamline::calibration {

/// The inputs' cameras, at the inputs' sizes and all looking ahead. The files are rigs of any
/// format, which have one input for all or, in order, one for each. None if there are no files.
std::vector<Camera> read_intrinsics(const std::vector<std::string>& files,
                                    const std::vector<Footage>& inputs);

/// The same, where OpenCV's files may leave open whether 4 coefficients are a fisheye's or a
/// pinhole's. The cameras then come as each, in that order, unless `lens` says which: "fisheye" or
/// "rectilinear".
std::vector<std::vector<Camera>> read_possible_intrinsics(const std::vector<std::string>& files,
                                                          const std::vector<Footage>& inputs,
                                                          const std::string& lens);

}  // namespace seamline::calibration
