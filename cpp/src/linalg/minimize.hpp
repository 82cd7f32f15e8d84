#pragma once
#include <functional>
#include <vector>

namespace kendall_ext {

/// Moves a point back onto the constraints, writes the gradient along them, and returns the value.
/// It should be scaled so that the Hessian is near the identity.
using Objective = std::function<double(std::vector<double>& point, std::vector<double>& gradient)>;

struct Stopping {
  double tol;  ///< On the norm of the gradient.
  int max_iter;
  double noise = 1e-14;   ///< The rounding error of the objective's value.
  int max_halvings = 30;  ///< Of a step that does not descend.
};

struct Minimum {
  double value = 0;
  int n_iter = 0;  ///< The points visited, the first included.
  bool converged = false;
  bool stalled =
      false;  ///< No step along the gradient descends: the point lies at a crease or cliff.
};

/// Checks the user's tol and max_iter.
void check_stopping(double tol, int max_iter);

/// Descends from `point` by limited-memory BFGS with backtracking.
Minimum minimize(const Objective& objective, std::vector<double>& point, const Stopping& stopping);

}  // namespace kendall_ext
