#include <exception>
#include <iostream>

#include "testing.hpp"

int main() {
  int failures = 0;
  for (const auto test :
       {testing::test_covariation, testing::test_gaps, testing::test_kernels, testing::test_sliding,
        testing::test_statistics, testing::test_svm, testing::test_storage}) {
    try {
      test();
    } catch (const std::exception& error) {
      std::cerr << error.what() << "\n";
      ++failures;
    }
  }
  return failures;
}
