// Built once per instruction set, with KENDALL_EXT_ISA naming it. The tables are the only exports.
#include "simd/examples.hpp"
#include "simd/invariants.hpp"
#include "simd/leaves.hpp"
#include "simd/product.hpp"
#include "simd/sieve.hpp"
#include "simd/single_tile.hpp"
#include "simd/smo_passes.hpp"
#include "simd/sums.hpp"
#include "simd/tile.hpp"

#define KENDALL_EXT_QUOTE(name) #name
#define KENDALL_EXT_NAME(name) KENDALL_EXT_QUOTE(name)

namespace kendall_ext::simd::KENDALL_EXT_ISA {

extern constinit const Routines table = {
    .name = KENDALL_EXT_NAME(KENDALL_EXT_ISA),
    .lanes = kLanes,
    .pack = pack,
    .tile = tile,
    .from_squared = from_squared,
    .pair_distances = pair_distances,
    .rotations = rotations,
    .dot = dot_product,
    .add_rows = add_rows,
    .product = product,
    .step_and_scan = step_and_scan,
    .best_partner = best_partner,
};

extern constinit const SearchRoutines search_table = {
    .partial_distances = partial_distances,
    .fit_examples = fit_examples,
    .sieve = sieve,
    .invariants = invariants,
    .scan_leaf = scan_leaf,
    .box_distances = box_distances,
    .cutoff = cutoff,
};

extern constinit const SolverRoutines solver_table = {
    .single_tile = single_tile,
    .single_rows = {add_rows, step_and_scan, best_partner},
    .double_rows = {add_rows, step_and_scan, best_partner},
};

}  // namespace kendall_ext::simd::KENDALL_EXT_ISA
