#pragma once

#include <gtest/gtest.h>

#include <memory>

#include "seamline/stream.h"
#include "tests/support/surroundings.h"

/// Skips the test, with the reason, if any of these Obstacles is not empty.
#define REQUIRE(...)                                                                 \
  if (const auto obstacle = seamline::test::needs({__VA_ARGS__}); !obstacle.empty()) \
  GTEST_SKIP() << obstacle

/// Declares a suite whose TEST_Ps run once on each back end.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a class.
#define BACKEND_SUITE(Suite)                                                                 \
  class Suite : public seamline::test::BackendTest {};                                       \
  INSTANTIATE_TEST_SUITE_P(, Suite,                                                          \
                           testing::Values(seamline::Backend::cpu, seamline::Backend::cuda), \
                           seamline::test::backend_name)
// NOLINTEND(bugprone-macro-parentheses)

namespace seamline::test {

class BackendTest : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override {
    REQUIRE(why_unavailable(backend()) ? no_gpu : "");
    stream_ = std::make_unique<OwnedStream>(backend());
  }

  [[nodiscard]] static Backend backend() { return GetParam(); }
  [[nodiscard]] Stream stream() const { return *stream_; }

 private:
  std::unique_ptr<OwnedStream> stream_;
};

inline std::string backend_name(const testing::TestParamInfo<Backend>& info) {
  return info.param == Backend::cuda ? "cuda" : "cpu";
}

/// The message of the exception that work() throws.
template <class Work>
std::string error_of(Work&& work) {
  try {
    work();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

/// A rig file of tests/data.
inline fs::path sample(const std::string& name) { return source_path("tests/data/" + name); }

#define EXPECT_SAYS(text, words) EXPECT_PRED_FORMAT2(testing::IsSubstring, words, text)

/// Expects `statement` to throw with a message that holds `words`.
#define EXPECT_ERROR(statement, words) \
  EXPECT_SAYS(seamline::test::error_of([&] { statement; }), words)

}  // namespace seamline::test
