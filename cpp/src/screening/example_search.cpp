#include "screening/example_search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace kendall_ext {
namespace {

constexpr Index kPanel = 96;  ///< Its sums stay in the first cache, in whole strips of a product.

/// A preshape's part with a squared size below this is a point, but for rounding error.
constexpr double kLeastSquaredSize = 1e-14;

/// moments += factor·zᵀz on and below the diagonal, for one landmark z, (m, count), of a panel.
void add_moments(double factor, const double* z, Index m, Index count, double* moments) {
  for (Index p = 0; p < m; ++p) {
    for (Index q = 0; q <= p; ++q) {
      double* sums = moments + (p * m + q) * count;
      for (Index e = 0; e < count; ++e) sums[e] += factor * z[p * count + e] * z[q * count + e];
    }
  }
}

using Lanes = std::array<double, kPanel>;

/// ⟨ρ,ρ′⟩ = ‖M‖²/2 + det M for pairs of preshapes with the cross-products M = scale·cross. Beyond
/// three dimensions the determinant is too small a part to matter in a search, and is left out.
/// @param cross (m, m, count).
Lanes embedded_products(const double* cross, Index m, Index count, const Lanes& scale,
                        Equivalence equivalence) {
  Lanes out{};
  for (Index j = 0; j < m * m; ++j) {
    for (Index e = 0; e < count; ++e) out[e] += cross[j * count + e] * cross[j * count + e];
  }
  for (Index e = 0; e < count; ++e) out[e] *= scale[e] * scale[e] / 2;
  const auto add = [&](const auto& determinant) {
    for (Index e = 0; e < count; ++e) {
      out[e] += determinant([&](Index j) { return cross[j * count + e]; }, scale[e]);
    }
  };
  if (equivalence.allow_reflection) return out;
  if (m == 1) add([](auto a, double s) { return s * a(0); });
  if (m == 2) add([](auto a, double s) { return s * s * (a(0) * a(3) - a(1) * a(2)); });
  if (m == 3) {
    add([](auto a, double s) {
      return s * s * s *
             (a(0) * (a(4) * a(8) - a(5) * a(7)) - a(1) * (a(3) * a(8) - a(5) * a(6)) +
              a(2) * (a(3) * a(7) - a(4) * a(6)));
    });
  }
  return out;
}

/// ‖ρ′‖² − 2⟨ρ,ρ′⟩ for each example of a panel.
/// @param sums (m + 1, m, count): the cross-products, and then the sums of the present landmarks.
/// @param moments their second moments about the origin. They become those about their centroid.
Lanes panel_distances(const double* sums, double* moments, Index m, Index count, Index n_present,
                      Equivalence equivalence) {
  add_moments(-1 / static_cast<double>(n_present), sums + m * m * count, m, count, moments);
  Lanes scale;
  scale.fill(kLeastSquaredSize);
  for (Index p = 0; p < m; ++p) {
    add_scaled(1, moments + (p * m + p) * count, count, scale.data());
    for (Index q = 0; q < p; ++q) {
      std::copy_n(moments + (p * m + q) * count, count, moments + (q * m + p) * count);
    }
  }
  for (double& value : scale) value = 1 / std::abs(value);
  Lanes out = embedded_products(moments, m, count, scale, equivalence);
  for (double& value : scale) value = std::sqrt(value);
  add_scaled(-2, embedded_products(sums, m, count, scale, equivalence).data(), count, out.data());
  return out;
}

}  // namespace

ExampleSearch::ExampleSearch(const Preshapes& examples, std::span<const std::uint8_t> measured)
    : space_(examples.space()) {
  const auto [k, m, equivalence] = space_;
  for (Index first = 0; first < examples.n(); first += kPanel) {
    const Index count = std::min(kPanel, examples.n() - first);
    const auto flags = measured.empty() ? measured : measured.subspan(first * k, count * k);
    const bool whole = std::ranges::find(flags, 0) == flags.end();
    Panel panel{first, count, std::vector<double>(k * m * count),
                std::vector<double>(m * m * count),
                std::vector<std::uint8_t>(whole ? 0 : k * count)};
    for (Index j = 0; j < k; ++j) {
      double* z = &panel.coordinates[j * m * count];
      for (Index e = 0; e < count; ++e) {
        for (Index c = 0; c < m; ++c) z[c * count + e] = examples[first + e][j * m + c];
        if (!whole) panel.measured[j * count + e] = flags[e * k + j] != 0 ? 1 : 0;
      }
      add_moments(1, z, m, count, panel.moments.data());
    }
    panels_.push_back(std::move(panel));
  }
}

void ExampleSearch::nearest(const double* preshape, const Gaps& gaps, Index count,
                            std::vector<Match>& matches) const {
  const auto [k, m, equivalence] = space_;
  const Index n_present = std::ssize(gaps.present);
  // The preshape and a column of ones, with zeros in the gaps. As the preshape is centred, its
  // cross-products do not depend on where the examples are.
  std::vector<double> padded(k * (m + 1));
  for (Index j = 0; j < n_present; ++j) {
    *std::copy_n(preshape + j * m, m, &padded[gaps.present[j] * (m + 1)]) = 1;
  }
  Square scatter{};
  cross_product(preshape, preshape, n_present, m, scatter.data());
  const double own = embedded_products(scatter.data(), m, 1, {1}, equivalence)[0];

  std::vector<double> sums((m + 1) * m * kPanel);
  std::vector<double> moments;
  std::array<int, kPanel> n_measured{};
  const double share = 1 / static_cast<double>(gaps.missing.size());
  const auto keep_best = [&] {
    const auto better = [](const Match& a, const Match& b) {
      return a.score != b.score ? a.score < b.score : a.example < b.example;
    };
    std::nth_element(matches.begin(), matches.begin() + count - 1, matches.end(), better);
    matches.resize(count);
    return matches.back().score;
  };
  double bound = std::numeric_limits<double>::infinity();
  matches.clear();
  for (const Panel& panel : panels_) {
    const Index width = m * panel.count;
    simd::routines().product({m + 1, k, width, padded.data(), 1, m + 1, panel.coordinates.data(),
                              width, 1, sums.data(), width});
    moments = panel.moments;
    n_measured.fill(panel.measured.empty() ? static_cast<int>(gaps.missing.size()) : 0);
    for (const Index j : gaps.missing) {
      add_moments(-1, &panel.coordinates[j * width], m, panel.count, moments.data());
      if (panel.measured.empty()) continue;
      for (Index e = 0; e < panel.count; ++e) n_measured[e] += panel.measured[j * panel.count + e];
    }
    const Lanes distances =
        panel_distances(sums.data(), moments.data(), m, panel.count, n_present, equivalence);
    for (Index e = 0; e < panel.count; ++e) {
      const double trust = (share * n_measured[e]) * (share * n_measured[e]);
      const double squared = own + distances[e];
      if (squared < bound * trust && trust > 0) {
        matches.push_back({squared / trust, trust, panel.first + e});
      }
    }
    if (std::ssize(matches) >= 2 * count) bound = keep_best();
  }
  if (std::ssize(matches) > count) keep_best();
  std::ranges::sort(matches, {}, &Match::example);
}

}  // namespace kendall_ext
