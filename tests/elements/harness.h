// gst-check, with tests that register themselves, run on both back ends, and can be skipped.
#pragma once

#include <gst/check/gstcheck.h>
#undef fail  // Check's macro breaks the standard streams.

#include <functional>
#include <string>
#include <vector>

#include "tests/support/surroundings.h"

namespace seamline::test {

template <class Item>
std::vector<Item> operator+(std::vector<Item> items, const std::vector<Item>& more) {
  items.insert(items.end(), more.begin(), more.end());
  return items;
}

enum class Runs { once, on_both, on_cuda };

struct Registration {
  Registration(const char* suite, const char* name, Runs runs, void (*body)(),
               std::function<Obstacle()> obstacle);
};

/// "cpu" or "cuda": the `backend` that the running test is for. "cpu" in a plain test.
const std::string& backend();
inline bool on_cuda() { return backend() == "cuda"; }

/// "video/x-raw", in CUDA memory if the running test is on CUDA.
std::string native_caps();

/// These load no plugin, so they are safe before the fork.
Obstacle needs_element(const char* factory);
Obstacle needs_h264_decoder();
Obstacle needs_no_gpu();

}  // namespace seamline::test

// Any arguments after the name are Obstacles. Each test runs in a process of its own.
#define SEAMLINE_TEST(runs, suite, name, ...)                       \
  void suite##_##name();                                            \
  const seamline::test::Registration suite##_##name##_registration( \
      #suite, #name, seamline::test::Runs::runs, suite##_##name,    \
      [] { return seamline::test::needs({__VA_ARGS__}); });         \
  void suite##_##name()
#define PLAIN_TEST(...) SEAMLINE_TEST(once, __VA_ARGS__)
#define BACKEND_TEST(...) SEAMLINE_TEST(on_both, __VA_ARGS__)
#define CUDA_TEST(...) SEAMLINE_TEST(on_cuda, __VA_ARGS__)

#define assert_contains(text, words)                                                           \
  do {                                                                                         \
    const std::string& whole_ = (text);                                                        \
    const std::string& part_ = (words);                                                        \
    fail_unless(whole_.find(part_) != std::string::npos, "'%s' is not in '%s'", part_.c_str(), \
                whole_.c_str());                                                               \
  } while (false)

#define assert_text(text, expected)                              \
  do {                                                           \
    const std::string actual_ = (text);                          \
    const std::string wanted_ = (expected);                      \
    fail_unless_equals_string(actual_.c_str(), wanted_.c_str()); \
  } while (false)
