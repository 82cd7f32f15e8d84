#include <limits>

#include "kendall_ext/bilateral.hpp"
#include "kendall_ext/imputation.hpp"
#include "kendall_ext/outlines.hpp"
#include "testing.hpp"

namespace testing {

void test_gaps() {
  using namespace kendall_ext;
  const Sample sample(60, 8, 3);
  std::vector<double> gappy = sample.coordinates;
  for (Index i = 0; i < 60; ++i) gappy[i * 24 + i % 24] = std::numeric_limits<double>::quiet_NaN();
  const ShapesView shapes{gappy.data(), 60, 8, 3};
  const Examples examples = complete_examples(shapes);
  const RegressionImputer imputer({examples.shapes.data(), 60, 8, 3}, examples.measured);
  std::vector<double> filled(gappy.size());
  CHECK(imputer.impute(shapes, filled).empty());
  CHECK(close(filled, sample.coordinates, 0.8));

  const std::vector<double> kite{-1, 0, 1, 0, 0, 2, 0, -1};
  const std::vector<Index> pairs{0, 1};
  std::vector<double> part(kite.size());
  symmetric_part({kite.data(), 1, 4, 2}, pairs, part);
  CHECK(close(part, kite, 1e-12));
  CHECK(refuses("landmark 4",
                [&] { asymmetric_part({kite.data(), 1, 4, 2}, std::vector<Index>{0, 4}, part); }));

  const std::vector<double> triangles{0, 0, 4, 0, 0, 3, /* reversed: */ 0, 3, 4, 0, 0, 0};
  const std::vector<Index> lengths{3, 3};
  const OutlinesView outlines{triangles, lengths, 2};
  std::vector<double> landmarks(48);
  outline_landmarks(outlines, mean_outline(outlines), 12, landmarks);
  const std::vector<double> expected = resample_curve(std::span(triangles).first(6), 2, 12, true);
  CHECK(close(std::span(landmarks).first(24), expected, 1e-3));
  CHECK(close(std::span(landmarks).last(24), expected, 1e-3));
}

}  // namespace testing
