#include "common.hpp"
#include "kendall_ext/group_tests.hpp"
#include "kendall_ext/linear_model.hpp"
#include "stats/tangent_sample.hpp"

namespace kendall_ext::bindings {
namespace {

/// A view of _statistics.design.Design, whose arrays it keeps alive.
struct DesignView {
  explicit DesignView(const py::object& source) {
    const auto codes = [this](const py::object& array) {
      return array.is_none() ? std::span<const Index>() : as_span(kept<Indices>(array));
    };
    design.columns = as_matrix(kept<Doubles>(source.attr("columns")));
    design.groups = codes(source.attr("groups"));
    if (const py::object covariance = source.attr("covariance"); !covariance.is_none()) {
      design.covariance = as_matrix(kept<Doubles>(covariance));
    }
    for (const py::handle term : source.attr("terms")) {
      const py::object covariate = term.attr("covariate");
      design.terms.push_back(
          {term.attr("name").cast<std::string>(), term.attr("n_columns").cast<Index>(),
           term.attr("margins").cast<std::vector<Index>>(),
           term.attr("error_term").cast<std::optional<Index>>(), codes(term.attr("cells")),
           covariate.is_none() ? std::span<const double>() : as_span(kept<Doubles>(covariate))});
    }
  }

  template <class Array>
  Array kept(const py::object& source) {
    const auto array = source.cast<Array>();
    arrays.push_back(array);
    return array;
  }

  LinearDesign design;
  std::vector<py::object> arrays;
};

/// One field of each item, as an array.
template <class Item, class T>
py::array_t<T> field_of(const std::vector<Item>& items, T Item::* field) {
  std::vector<T> values;
  values.reserve(items.size());
  for (const Item& item : items) values.push_back(item.*field);
  return to_array(std::move(values));
}

py::object comparisons_record(const std::vector<Comparison>& found) {
  return record("z"_a = field_of(found, &Comparison::z),
                "pvalue"_a = field_of(found, &Comparison::pvalue),
                "adjusted_pvalue"_a = field_of(found, &Comparison::adjusted_pvalue));
}

py::object significance_record(Significance found) {
  return record("z"_a = found.z, "pvalue"_a = found.pvalue);
}

void bind_group_tests(py::module_& module) {
  module.def(
      "test_resemblance",
      [](const Doubles& rows, const Indices& groups, const std::optional<Indices>& strata,
         Index n_permutations, std::uint64_t seed, int n_threads) {
        const MatrixView matrix = as_matrix(rows);
        return significance_record(released(n_threads, [&](auto& execution) {
          return test_resemblance(matrix, as_span(groups), as_span(strata), {n_permutations, seed},
                                  execution);
        }));
      },
      "rows"_a, "groups"_a, "strata"_a, "n_permutations"_a, "seed"_a, "n_threads"_a);

  module.def(
      "test_zero_mean",
      [](const Doubles& rows, Index n_permutations, std::uint64_t seed, int n_threads) {
        const MatrixView matrix = as_matrix(rows);
        return significance_record(released(n_threads, [&](auto& execution) {
          return test_zero_mean(matrix, {n_permutations, seed}, execution);
        }));
      },
      "rows"_a, "n_permutations"_a, "seed"_a, "n_threads"_a);

  module.def(
      "test_greater_variance",
      [](const Doubles& first, const Doubles& second, Index n_permutations, std::uint64_t seed,
         int n_threads) {
        return significance_record(released(n_threads, [&](auto& execution) {
          return test_greater_variance(as_span(first), as_span(second), {n_permutations, seed},
                                       execution);
        }));
      },
      "first"_a, "second"_a, "n_permutations"_a, "seed"_a, "n_threads"_a);

  module.def(
      "compare_spreads",
      [](const Doubles& squares, const Doubles& leverages, const Indices& groups,
         Index n_permutations, std::uint64_t seed, int n_threads) {
        return comparisons_record(released(n_threads, [&](auto& execution) {
          return compare_spreads(as_span(squares), as_span(leverages), as_span(groups),
                                 {n_permutations, seed}, execution);
        }));
      },
      "squares"_a, "leverages"_a, "groups"_a, "n_permutations"_a, "seed"_a, "n_threads"_a);
}

}  // namespace

void bind_linear(py::module_& module) {
  bind_group_tests(module);

  py::native_enum<SumOfSquares>(module, "SumOfSquares", "enum.Enum")
      .value("sequential", SumOfSquares::sequential)
      .value("hierarchical", SumOfSquares::hierarchical)
      .value("marginal", SumOfSquares::marginal)
      .finalize();
  py::native_enum<ErrorStratum>(module, "ErrorStratum", "enum.Enum")
      .value("residuals", ErrorStratum::residuals)
      .value("error_term", ErrorStratum::error_term)
      .value("between_groups", ErrorStratum::between_groups)
      .value("within_groups", ErrorStratum::within_groups)
      .finalize();

  module.def(
      "tangent_sample",
      [](const Doubles& X, const MeanOptions& search, int n_threads) {
        const ShapesView shapes = as_shapes(X);
        auto sample = released(n_threads, [&](auto& execution) {
          Runner runner(execution);
          return std::make_unique<TangentSample>(shapes, "X", search, runner);
        });
        std::vector<double> log_sizes(shapes.n);
        for (Index i = 0; i < shapes.n; ++i) log_sizes[i] = sample->logs.centroid_size(i).log();
        const py::capsule owner(sample.get(),
                                [](void* p) { delete static_cast<TangentSample*>(p); });
        TangentSample& owned = *sample.release();
        return record("mean"_a = to_array(std::move(owned.mean.mean), {shapes.k, shapes.m}),
                      "logs"_a = Doubles({shapes.n, shapes.k * shapes.m}, owned.logs[0], owner),
                      "log_sizes"_a = to_array(std::move(log_sizes)),
                      "converged"_a = owned.mean.converged);
      },
      "X"_a, "search"_a, "n_threads"_a);

  module.def(
      "linear_anova",
      [](const Doubles& responses, const py::object& design, SumOfSquares ss_type,
         Index n_permutations, std::uint64_t seed, int n_threads) {
        const MatrixView matrix = as_matrix(responses);
        const DesignView view(design);
        const AnovaOptions options{ss_type, n_permutations, seed, python_algebra()};
        AnovaResult fit = released(n_threads, [&](auto& execution) {
          return linear_anova(matrix, view.design, options, execution);
        });
        py::list strata;
        for (const TermTest& term : fit.terms) strata.append(term.stratum);
        return record(
            "df"_a = field_of(fit.terms, &TermTest::df),
            "ss"_a = field_of(fit.terms, &TermTest::ss), "f"_a = field_of(fit.terms, &TermTest::f),
            "z"_a = field_of(fit.terms, &TermTest::z),
            "pvalue"_a = field_of(fit.terms, &TermTest::pvalue), "strata"_a = strata,
            "residual_df"_a = fit.residual_df, "residual_ss"_a = fit.residual_ss,
            "total_ss"_a = fit.total_ss,
            "coefficients"_a = to_array(std::move(fit.coefficients),
                                        {view.design.columns.columns + 1, matrix.columns}),
            "leverages"_a = to_array(std::move(fit.leverages)));
      },
      "responses"_a, "design"_a, "ss_type"_a, "n_permutations"_a, "seed"_a, "n_threads"_a);

  module.def(
      "test_contrasts",
      [](const Doubles& responses, const py::object& design, const Doubles& weights,
         const std::vector<std::optional<Index>>& error_terms, Index n_permutations,
         std::uint64_t seed, int n_threads) {
        const MatrixView matrix = as_matrix(responses);
        const MatrixView rows = as_matrix(weights);
        const DesignView view(design);
        std::vector<Contrast> contrasts;
        contrasts.reserve(rows.rows);
        for (Index j = 0; j < rows.rows; ++j) {
          contrasts.push_back(
              {as_span(weights).subspan(j * rows.columns, rows.columns), error_terms.at(j)});
        }
        const AnovaOptions options{
            .n_permutations = n_permutations, .seed = seed, .algebra = python_algebra()};
        return comparisons_record(released(n_threads, [&](auto& execution) {
          return test_contrasts(matrix, view.design, contrasts, options, execution);
        }));
      },
      "responses"_a, "design"_a, "weights"_a, "error_terms"_a, "n_permutations"_a, "seed"_a,
      "n_threads"_a);
}

}  // namespace kendall_ext::bindings
