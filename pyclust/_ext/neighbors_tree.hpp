// Nearest neighbours in few features, by a balanced k-d tree whose leaves are searched as vectors.
#pragma once

#include <algorithm>

#include "pairs.hpp"
#include "shortlist.hpp"

namespace pyclust {

// Node 1 is the root, node i has the children 2i and 2i + 1, and the last `n_leaves` are leaves.
struct Tree {
  std::ptrdiff_t d, n_leaves;
  double scale;             // by which all values below have been multiplied
  double* boxes;            // nodes × d × 2: the least and the greatest value
  double* values;           // leaves × d × kLeafSize; infinite in spare places
  std::ptrdiff_t* members;  // leaves × kLeafSize: the points' numbers; -1 in spare places
};
constexpr int kLeafSize = 32;

namespace PYCLUST_LEVEL {

// As it belongs to one level, so does the copy of std::nth_element that orders it.
struct Keyed {
  double key;
  Index point;
  bool operator<(const Keyed& other) const { return key < other.key; }
};

template <class T>
void plant_node(const T* points, const Tree& tree, Index node, Keyed* own, Index count) {
  const Index d = tree.d, leaf = node - tree.n_leaves;
  double* const box = tree.boxes + node * d * 2;
  Index widest = 0;
  for (Index t = 0; t < d; ++t) {
    T low = kInfinity<T>, high = -low;
    for (Index i = 0; i < count; ++i) {
      const T value = points[own[i].point * d + t];
      low = min(low, value), high = max(high, value);
    }
    box[2 * t] = low * tree.scale, box[2 * t + 1] = high * tree.scale;
    if (box[2 * t + 1] - box[2 * t] > box[2 * widest + 1] - box[2 * widest]) widest = t;
  }
  if (leaf >= 0) {
    for (Index i = 0; i < kLeafSize; ++i) {
      tree.members[leaf * kLeafSize + i] = i < count ? own[i].point : -1;
      for (Index t = 0; t < d; ++t)
        tree.values[(leaf * d + t) * kLeafSize + i] =
            i < count ? points[own[i].point * d + t] * tree.scale : kInfinity<double>;
    }
    return;
  }
  for (Index i = 0; i < count; ++i) own[i].key = points[own[i].point * d + widest];
  std::nth_element(own, own + count / 2, own + count);
  plant_node(points, tree, 2 * node, own, count / 2);
  plant_node(points, tree, 2 * node + 1, own + count / 2, count - count / 2);
}

template <class T>
void plant_tree(const T* points, Index m, Tree tree) {
  Buffer<Keyed> all(m);
  for (Index i = 0; i < m; ++i) all[i].point = i;
  plant_node(points, tree, 1, all.data(), m);
}

struct TreeQuery {
  const Tree& tree;
  const double* query;
  Index skipped;
  Shortlist best;

  void visit(Index node) const {
    if (node >= tree.n_leaves) return scan(node - tree.n_leaves);
    const double gaps[2] = {gap(2 * node), gap(2 * node + 1)};
    const bool first = gaps[1] < gaps[0];
    if (gaps[first] < best.worst()) visit(2 * node + first);
    if (gaps[!first] < best.worst()) visit(2 * node + !first);
  }

  PYCLUST_INLINE double gap(Index node) const {
    const double* box = tree.boxes + node * tree.d * 2;
    double total = 0;
    for (const double* x = query; x < query + tree.d; ++x, box += 2) {
      const double outside = min(max(*x, box[0]), box[1]) - *x;
      total += outside * outside;
    }
    return total;
  }

  PYCLUST_INLINE void scan(Index leaf) const {
    constexpr int lanes = kLanes<double>, n_vectors = kLeafSize / lanes;
    Tile<double, 1, n_vectors> tile;
    tile.fold(query, 0, 1, tree.values + leaf * tree.d * kLeafSize, kLeafSize, tree.d,
              AddSquaredDifference{});
    double squares[kLeafSize];
    uint64_t nearer = 0;
    for (int v = 0; v < n_vectors; ++v) {
      store(squares + v * lanes, tile.at[0][v]);
      nearer |= uint64_t(less_bits(tile.at[0][v], splat(best.worst()))) << v * lanes;
    }
    const Index* members = tree.members + leaf * kLeafSize;
    for_each_bit(nearer, [&](int i) {
      if (members[i] != skipped) best.offer(squares[i], members[i]);
    });
  }
};

// Fills the lines of `distances` and `indices` for n chosen queries, which may be the points.
template <class T>
void search_tree(const T* queries, const Index* chosen, Index n, Tree tree, bool are_points,
                 Index k, double* distances, Index* indices) {
  Buffer<double> query(tree.d);
  for (const Index* i = chosen; i < chosen + n; ++i) {
    double* const found = distances + *i * k;
    for (Index t = 0; t < tree.d; ++t) query[t] = queries[*i * tree.d + t] * tree.scale;
    for (Index j = 0; j < k; ++j) found[j] = kInfinity<double>;
    TreeQuery{tree, query, are_points ? *i : -1, {found, indices + *i * k, k}}.visit(1);
    for (Index j = 0; j < k; ++j) found[j] = __builtin_sqrt(found[j]) / tree.scale;
  }
}

}  // namespace PYCLUST_LEVEL
}  // namespace pyclust
