"""From a prediction suffix tree to an automaton. In every array here, a state comes after its link."""
from libc.math cimport exp

from markovbias._core.common cimport flag_t, index_t, symbol_t
from markovbias._core.table cimport Arc, Head, arcs_of, follow, is_flat, link_of

import numpy as np

ctypedef fused mark_t:
    flag_t
    double


def spread_up(mark_t[::1] marks not None, const index_t[::1] shallower not None):
    """Give each state the greatest mark of those that lead to it. With flags, this closes a set of contexts."""
    cdef index_t state
    with nogil:
        for state in reversed(range(marks.shape[0])):
            marks[shallower[state]] = max(marks[shallower[state]], marks[state])


def preorder(const index_t[::1] link not None):
    """Return each state's place in a depth-first listing of the tree of links."""
    place_array = np.zeros(len(link), np.int32)
    cdef index_t[::1] place = place_array, size = np.ones(len(link), np.int32), used = np.ones(len(link), np.int32)
    cdef index_t state
    with nogil:
        for state in reversed(range(1, link.shape[0])):
            size[link[state]] += size[state]
        for state in range(1, link.shape[0]):
            place[state] = place[link[state]] + used[link[state]]
            used[link[state]] += size[state]
    return place_array


def complete_tree(const index_t[::1] link not None, const symbol_t[::1] oldest not None, Py_ssize_t n_symbols):
    """Give every inner node of a prefix-closed tree all its children, as section 4.1 of the correction paper does.

    `oldest` is the symbol by which each context extends its link. Returns, for each node of the completed tree, its
    link, the state whose distribution it inherits, and its next node on each symbol.
    """
    inner = np.unique(link[1:])
    n_nodes = 1 + len(inner) * n_symbols
    first_child_array = np.zeros(len(link), np.int32)
    first_child_array[inner] = 1 + np.arange(len(inner)) * n_symbols
    link_array, source_array = np.zeros(n_nodes, np.int32), np.zeros(n_nodes, np.int32)
    target_array = np.zeros((n_nodes, n_symbols), np.int32)
    cdef const index_t[::1] first_child = first_child_array
    cdef index_t[::1] node_link = link_array, source = source_array, node_of = np.zeros(len(link), np.int32)
    cdef index_t[::1] depth = np.zeros(n_nodes, np.int32), children = np.zeros(n_nodes, np.int32)
    cdef index_t[:, ::1] target = target_array
    cdef index_t state, node, parent, older, symbol, reached
    with nogil:
        for state in range(link.shape[0]):
            node = node_of[state] = first_child[link[state]] + oldest[state] if state else 0
            source[node], children[node] = state, first_child[state]
            for older in range(n_symbols if children[node] else 0):
                node_link[children[node] + older] = node
                source[children[node] + older] = state
                depth[children[node] + older] = depth[node] + 1
        for symbol in range(n_symbols if children[0] else 0):
            target[0, symbol] = children[0] + symbol
        for node in range(1, depth.shape[0]):
            parent, older = node_link[node], (node - 1) % n_symbols
            for symbol in range(n_symbols):
                reached = target[parent, symbol]
                if depth[reached] == depth[node] and children[reached]:  # the whole of the shorter context was kept
                    reached = children[reached] + older
                target[node, symbol] = reached
    return link_array, source_array, target_array


def flow(const index_t[:, ::1] cells not None, const index_t[::1] offsets not None, Py_ssize_t n_symbols,
         const double[::1] mass not None):
    """Move a distribution over the states on by one symbol, in time linear in the arcs that are stored.

    Mass that backs off is handed to the link for all symbols, and then taken back for those that have arcs.
    """
    cdef const Head* table = <const Head*>&cells[0, 0]
    scratch = np.zeros((3, len(cells)))
    scratch[0, offsets] = mass
    cdef double[::1] weighted = scratch[0], even = scratch[1], arrived = scratch[2]
    cdef const Head* head
    cdef Arc arc
    cdef index_t i, k, state, target
    cdef double passed_weighted, passed_even, cost
    with nogil:
        for i in reversed(range(offsets.shape[0])):
            state = offsets[i]
            head = table + state
            passed_weighted, passed_even = weighted[state] * exp(-head.escape), even[state]
            if is_flat(head):
                passed_weighted, passed_even = 0, passed_even + passed_weighted
            for k in range(head.n_arcs):
                arc = arcs_of(head)[k]
                arrived[arc.target] += weighted[state] * exp(-arc.cost) + even[state]
                if state and head.n_arcs < n_symbols:
                    target = link_of(head)
                    cost = follow(table, &target, arc.symbol)
                    arrived[target] -= passed_weighted * exp(-cost) + passed_even
            if state == 0:
                arrived[0] += passed_even * (n_symbols - head.n_arcs)
            elif head.n_arcs < n_symbols:
                weighted[link_of(head)] += passed_weighted
                even[link_of(head)] += passed_even
    return scratch[2, offsets]
