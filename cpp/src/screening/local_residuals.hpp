#pragma once
#include "support/parallel.hpp"

namespace kendall_ext {

/// Adds to each estimate the residuals of the present landmarks around it, as far as residuals
/// predict their neighbours in this specimen. On curves and meshes they do: a regression on few
/// examples leaves a smooth error there. Between anatomical landmarks they hardly do.
/// @param present row-major (n_present, m).
/// @param fitted the fitted present landmarks, followed by the n_missing estimates.
void add_local_residuals(const double* present, Index n_present, Index n_missing, Index m,
                         double* fitted, Runner& runner);

}  // namespace kendall_ext
