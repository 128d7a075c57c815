// `--intrinsics`: lenses that are known.
#pragma once

#include "tools/calibrate/calibration.h"

namespace seamline::calibration {

/// The inputs' cameras, at the inputs' sizes and all looking ahead. The files are rigs of any
/// format, which have one input for all or, in order, one for each. None if there are no files.
std::vector<Camera> read_intrinsics(const std::vector<std::string>& files,
                                    const std::vector<Footage>& inputs);

}  // namespace seamline::calibration
