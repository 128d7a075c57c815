// Snapshots and clips. Each function takes the moment at once, and returns the slow part: work for
// another thread, which gives the API's reply.
#pragma once

#include "tools/serve/service.h"

namespace seamline::serve {

std::function<Json()> take_snapshot(LiveView& view, Files& files);

/// The last 20 s of every view that has frames. Throws a Refusal if none has.
std::function<Json()> take_clips(std::list<LiveView>& views, Files& files);

}  // namespace seamline::serve
