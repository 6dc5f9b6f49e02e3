// The passes of projected clustering.
#pragma once

#include "projected_bits.hpp"
#include "projected_merges.hpp"
#include "projected_mixtures.hpp"
#include "projected_prototypes.hpp"
#include "projected_sparsity.hpp"

namespace pyclust {

PYCLUST_PASS(nearest_on_axes)
PYCLUST_PASS(nearest_in_bases)
PYCLUST_PASS(sum_gaps)
PYCLUST_PASS(encode_rows)
PYCLUST_PASS(local_variances)
PYCLUST_PASS(mixture_sums)
PYCLUST_PASS(mark_dense)
PYCLUST_PASS(mark_within)
PYCLUST_PASS(weigh_intersections)
PYCLUST_PASS(best_box)
PYCLUST_PASS(count_overflows)
PYCLUST_PASS(best_partners)

}  // namespace pyclust
