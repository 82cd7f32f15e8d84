#include <numeric>
#include <thread>

#include "kendall_ext/cross_validation.hpp"
#include "kendall_ext/svm.hpp"
#include "testing.hpp"

namespace testing {
namespace {

using namespace kendall_ext;

void classifier_meets_kkt(Index n, double cache_size) {
  const Sample sample(n, 5, 3);
  const SvcOptions options{.solver = {.cache_size = cache_size}};
  const SvcFit fit = fit_svc(sample.view(), sample.labels, 2, options);
  CHECK(fit.reports[0].converged);
  std::vector<double> alpha(n);
  for (std::size_t s = 0; s < fit.support.size(); ++s) {
    alpha[fit.support[s]] = std::abs(fit.parameters.coefficients[s]);
  }
  std::vector<double> decision(n);
  fit.model(sample.view()).decision_function(sample.view(), decision);
  for (Index i = 0; i < n; ++i) {
    const double margin = sample.labels[i] == 1 ? decision[i] : -decision[i];
    CHECK(alpha[i] == 0 || margin < 1.001);
    CHECK(alpha[i] == options.C || margin > 0.999);
  }
}

void threads_share_a_model() {
  const Sample sample(300, 6, 3, 9);
  const SvcModel model = fit_svc(sample.view(), sample.labels, 9).model(sample.view());
  std::vector<std::vector<Index>> results(4);
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (auto& result : results) threads.emplace_back([&] { result = model.predict(sample.view()); });
  for (std::thread& thread : threads) thread.join();
  for (const auto& result : results) CHECK(result == model.predict(sample.view(), {1}));
}

void leave_one_out_equals_its_folds() {
  const Sample sample(40, 5, 2, 3);
  std::vector<Fold> folds(sample.n);
  for (Index f = 0; f < sample.n; ++f) {
    for (Index i = 0; i < sample.n; ++i) (i == f ? folds[f].test : folds[f].train).push_back(i);
  }
  const SvcGrid grid{{3, 30}, {50, 1}};
  const SvcOptions options{.balanced = true, .solver = {.tol = 1e-9}};
  CHECK(close(leave_one_out_svc(sample.view(), sample.labels, 3, grid, options).scores,
              cross_validate_svc(sample.view(), sample.labels, 3, folds, grid, options).scores,
              1e-6));
}

void regression_and_novelty() {
  const Sample sample(150, 5, 2);
  const std::vector<double> targets(sample.labels.begin(), sample.labels.end());
  std::vector<double> values(sample.n);
  const SvrOptions options{.kernel = {.type = KernelType::laplacian}, .C = 1e4};
  fit_svr(sample.view(), targets, options).model(sample.view()).evaluate(sample.view(), values);
  CHECK(close(values, targets, options.epsilon + 1e-3));
  fit_one_class(sample.view(), {.nu = 0.2}).model(sample.view()).evaluate(sample.view(), values);
  const auto outside = std::ranges::count_if(values, [](double value) { return value < 0; });
  CHECK(outside > 10 && outside <= 30);
}

void progress_can_cancel() {
  const Sample sample(30000, 12, 3, 4);
  const Execution execution{2, [](double) { throw std::invalid_argument("enough"); }};
  CHECK(refuses("enough",
                [&] { (void)fit_svc(sample.view(), sample.labels, 4, {}, {}, execution); }));
  CHECK(refuses("specimen 3 has label 3", [&] { (void)fit_svc(sample.view(), sample.labels, 3); }));
}

}  // namespace

void test_svm() {
  classifier_meets_kkt(3, 1024);
  classifier_meets_kkt(501, 0.01);
  classifier_meets_kkt(2203, 2);
  threads_share_a_model();
  leave_one_out_equals_its_folds();
  regression_and_novelty();
  progress_can_cancel();
}

}  // namespace testing
