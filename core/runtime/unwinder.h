// Makes C++ exceptions work in a process that has two unwinders.
//
// libgcc_s and libunwind both export _Unwind_*, with contexts that differ, and a library is bound
// to whichever comes first when it is loaded. Python's `import cv2` binds libstdc++ to libgcc_s;
// `import gi` then makes GStreamer's libunwind global, and every later library gets that one's
// _Unwind_Resume. The first exception to pass a destructor there crashes. No link option helps:
// libstdc++ may be bound either way, and yaml-cpp and TBB are not ours to link.
#pragma once

namespace seamline {

/// Binds libseamline, the libraries that it needs and those that need it to libstdc++'s unwinder.
/// It runs when libseamline is loaded. A library that may be loaded later calls it again.
void share_unwinder();

}  // namespace seamline
