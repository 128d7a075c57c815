#include <sys/wait.h>
#include <unistd.h>

#include <deque>
#include <iostream>
#include <set>
#include <vector>

#include "gst/gobject/owned.h"
#include "seamline/stream.h"
#include "tests/elements/harness.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
// GLib and GStreamer keep what they allocate while they start, so leaks count only inside a test.
[[gnu::used, gnu::section(".preinit_array")]] void (*const ignore_start)() = __lsan_disable;
#endif

namespace seamline::test {
namespace {

struct Test {
  std::string suite;
  std::string name;
  std::string backend;
  void (*body)();
  std::function<Obstacle()> obstacle;
};

std::deque<Test>& all_tests() {
  static std::deque<Test> tests;
  return tests;
}

const Test* running = nullptr;

/// CUDA does not survive a fork, so the process that forks the tests asks a child about it.
Obstacle needs_gpu() {
  static const bool usable = [] {
    const pid_t child = fork();
    if (child == 0) _exit(why_unavailable(Backend::cuda) ? 1 : 0);
    int status = 0;
    waitpid(child, &status, 0);
    return status == 0;
  }();
  return usable ? "" : no_gpu;
}

void run_test(int index) {
  running = &all_tests()[index];
#ifdef __SANITIZE_ADDRESS__
  __lsan_enable();
#endif
  try {
    running->body();
  } catch (const std::exception& error) {
    ck_abort_msg("%s", error.what());
  }
}

int run_suite(const std::string& name) {
  Suite* suite = suite_create(name.c_str());
  int skipped = 0;
  int wrongly_skipped = 0;
  for (int i = 0; i < static_cast<int>(all_tests().size()); ++i) {
    const Test& test = all_tests()[i];
    if (!name.empty() && test.suite != name) continue;
    if (!_gst_check_run_test_func(test.name.c_str())) continue;  // $GST_CHECKS picks tests.
    const Obstacle obstacle = needs({test.backend == "cuda" ? needs_gpu() : "", test.obstacle()});
    if (!obstacle.empty()) {
      std::cout << (may_skip(obstacle) ? "SKIP " : test.name + " must run in CI, but ") << obstacle
                << '\n';
      ++(may_skip(obstacle) ? skipped : wrongly_skipped);
      continue;
    }
    TCase* test_case = tcase_create(test.name.c_str());
    tcase_set_timeout(test_case, 180);
    suite_add_tcase(suite, test_case);
    _tcase_add_test(test_case, run_test, test.name.c_str(), 0, 0, i, i + 1);
  }
  std::cout << std::flush;
  SRunner* runner = srunner_create(suite);
  srunner_run_all(runner, CK_NORMAL);
  const int failed = srunner_ntests_failed(runner);
  std::cout << "result: " << srunner_ntests_run(runner) - failed << " passed, "
            << failed + wrongly_skipped << " failed, " << skipped << " skipped\n";
  srunner_free(runner);
  return failed + wrongly_skipped == 0 ? 0 : 1;
}

}  // namespace

Registration::Registration(const char* suite, const char* name, Runs runs, void (*body)(),
                           std::function<Obstacle()> obstacle) {
  const std::string base = name;
  if (runs == Runs::once) all_tests().push_back({suite, base, "cpu", body, obstacle});
  if (runs == Runs::on_both) all_tests().push_back({suite, base + "_cpu", "cpu", body, obstacle});
  if (runs != Runs::once) {
    all_tests().push_back({suite, base + "_cuda", "cuda", body, std::move(obstacle)});
  }
}

const std::string& backend() { return running->backend; }

std::string native_caps() { return on_cuda() ? "video/x-raw(memory:CUDAMemory)" : "video/x-raw"; }

Obstacle needs_element(const char* factory) {
  const auto found = gst::adopt(gst_element_factory_find(factory));
  return found ? "" : std::string("GStreamer has no ") + factory;
}

Obstacle needs_h264_decoder() {
  return needs_element("nvh264dec").empty() ? "" : needs_element("avdec_h264");
}

Obstacle needs_no_gpu() {
  return needs_gpu().empty() ? "the test is for a machine with no GPU" : "";
}

}  // namespace seamline::test

int main(int argc, char** argv) {
  using namespace seamline::test;
  const std::string option = argc > 1 ? argv[1] : "";
  const std::string suite = option == "--suite" && argc > 2 ? argv[2] : "";
  if (suite.empty() || suite == "stress") {
    g_setenv("GST_TRACERS",
             R"(leaks(filters="GstElement,GstPad,GstBufferPool,GstBus,GstBuffer,GstMemory,)"
             R"(GstEvent,GstMessage,GstQuery,GstSample,GstTagList",log-leaks-on-deinit=false))",
             TRUE);
  }
  gst_check_init(nullptr, nullptr);
  if (option == "--list-suites") {
    std::set<std::string> suites;
    for (const Test& test : all_tests()) suites.insert(test.suite);
    for (const std::string& name : suites) std::cout << name << '\n';
    return 0;
  }
  return run_suite(suite);
}
