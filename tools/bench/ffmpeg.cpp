#include "tools/bench/ffmpeg.h"

#include <chrono>

#include "core/runtime/arguments.h"
#include "tools/bench/program.h"

namespace seamline::bench {
namespace {

std::optional<double> milliseconds_for(int frames, const std::string& graph) {
  const auto start = std::chrono::steady_clock::now();
  if (!output_of({"ffmpeg", "-nostdin", "-v", "error", "-filter_complex", graph, "-frames:v",
                  std::to_string(frames), "-f", "null", "-"})) {
    return std::nullopt;
  }
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

}  // namespace

void add_ffmpeg_peer(Result& result, const std::string& name, int width, int height,
                     const std::string& filter) {
  // One frame is repeated without being copied, and a short run's time takes out the start-up.
  const std::string graph = "testsrc2=s=" + size_text(width, height) +
                            ",format=yuv420p,trim=end_frame=1,loop=-1:1," + filter;
  constexpr int few = 5;
  constexpr int many = 305;
  milliseconds_for(1, graph);
  const auto short_run = milliseconds_for(few, graph);
  const auto long_run = milliseconds_for(many, graph);
  if (short_run && long_run) {
    result.peers.push_back({name, (*long_run - *short_run) / (many - few), true});
  } else {
    result.notes.push_back(name + " did not run: ffmpeg is missing, or failed");
  }
}

}  // namespace seamline::bench
