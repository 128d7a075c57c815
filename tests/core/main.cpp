// GoogleTest, with the two options and the closing line that run-suites expects.
#include <gtest/gtest.h>

#include <iostream>
#include <string>

#include "tests/support/surroundings.h"

namespace {

struct SkipReporter : testing::EmptyTestEventListener {
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (!result.skipped()) return;
    const bool allowed = seamline::test::may_skip(result.message());
    std::cout << (allowed ? "SKIP " : "This test must run in CI, but ") << result.message() << '\n';
    wrongly_skipped += allowed ? 0 : 1;
  }

  int wrongly_skipped = 0;
};

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  testing::UnitTest& tests = *testing::UnitTest::GetInstance();
  const std::string option = argc > 1 ? argv[1] : "";
  if (option == "--list-suites") {
    for (int i = 0; i < tests.total_test_suite_count(); ++i) {
      std::cout << tests.GetTestSuite(i)->name() << '\n';
    }
    return 0;
  }
  if (option == "--suite" && argc > 2) GTEST_FLAG_SET(filter, std::string(argv[2]) + ".*");
  auto* skips = new SkipReporter;  // GoogleTest owns it.
  tests.listeners().Append(skips);
  const int status = RUN_ALL_TESTS();
  std::cout << "result: " << tests.successful_test_count() << " passed, "
            << tests.failed_test_count() + skips->wrongly_skipped << " failed, "
            << tests.skipped_test_count() - skips->wrongly_skipped << " skipped\n";
  return skips->wrongly_skipped > 0 ? 1 : status;
}
