"""Packing sparse rows into a table, and walking it."""
from markovbias._core.common cimport START, UNKNOWN, flag_t, index_t, pause_at_times, prefetch, symbol_t
from markovbias._core.table cimport Arc, Head, arcs_of, fill_costs, find_arc, follow, is_flat, link_of

import numpy as np

cdef enum:
    LANES = 16


cdef struct Lane:
    Py_ssize_t t, begin, end
    index_t state
    bint priced
    float cost


def pack(const index_t[::1] first not None, const index_t[::1] link not None, const flag_t[::1] flat not None,
         const float[::1] escape not None, const symbol_t[::1] symbol not None, const index_t[::1] target not None,
         const float[::1] cost not None, index_t begin, index_t end, index_t[:, ::1] cells not None):
    """Write the states begin..end into the table. State s lies at the offset first[s] + s."""
    cdef Head* table = <Head*>&cells[0, 0]
    cdef index_t state, arc, offset
    with nogil:
        for state in range(begin, end):
            offset = first[link[state]] + link[state]
            table[first[state] + state] = Head(~offset if flat[state] else offset, first[state + 1] - first[state],
                                               escape[state])
            for arc in range(first[state], first[state + 1]):
                (<Arc*>table)[arc + state + 1] = Arc(symbol[arc], first[target[arc]] + target[arc], cost[arc])


def shorten_links(index_t[:, ::1] cells not None):
    """Let back-off jump over any link that has just the same symbols, and so could never supply a missing one."""
    cdef Head* table = <Head*>&cells[0, 0]
    cdef Head* head
    cdef const Head* link
    cdef index_t k, state = 0, ahead = 0, n_done = 0
    with nogil:
        while state < cells.shape[0]:
            while ahead < min(state + 64, cells.shape[0]):
                prefetch(table + link_of(table + ahead))
                ahead += table[ahead].n_arcs + 1
            head = table + state
            link = table + link_of(head)
            state, n_done = state + head.n_arcs + 1, n_done + 1
            pause_at_times(n_done)
            if link == table or link.n_arcs != head.n_arcs or is_flat(head):
                continue
            for k in range(head.n_arcs):
                if arcs_of(head)[k].symbol != arcs_of(link)[k].symbol:
                    break
            else:
                head.link, head.escape = link.link, head.escape + link.escape


def walk(const index_t[:, ::1] cells not None, index_t start, Py_ssize_t memory, float unknown_cost,
         const symbol_t[::1] codes not None, Py_ssize_t begin, Py_ssize_t end, index_t[::1] reached=None):
    """Return the costs of the symbols begin..end, and write to `reached` the offset of the state after each.

    The state depends on the last `memory` symbols alone, so a walk can start anywhere. Several run in turn, and each
    one's next state is fetched from memory while the others work.
    """
    cost_array = np.empty(end - begin, np.float32)
    cdef float[::1] costs = cost_array
    cdef const Head* table = <const Head*>&cells[0, 0]
    cdef index_t* offsets = NULL if reached is None else &reached[0]
    cdef Lane[LANES] lanes
    cdef Lane* lane
    cdef const Head* head
    cdef const Arc* arc
    cdef Py_ssize_t i, n_lanes = max(1, min(<Py_ssize_t>LANES, (end - begin) // (2 * memory + 8)))
    cdef symbol_t symbol
    with nogil:
        for i in range(n_lanes):
            lane = &lanes[i]
            lane.begin, lane.end = begin + (end - begin) * i // n_lanes, begin + (end - begin) * (i + 1) // n_lanes
            lane.t, lane.state, lane.priced, lane.cost = max(lane.begin - memory, 0), 0, False, 0
        i = 0
        while n_lanes:
            i = i + 1 if i + 1 < n_lanes else 0
            lane = &lanes[i]
            if lane.t == lane.end:
                n_lanes -= 1
                lane[0] = lanes[n_lanes]
                continue
            symbol, head = codes[lane.t], table + lane.state
            arc = find_arc(head, symbol)
            if arc:
                lane.state = arc.target
                lane.cost += 0 if lane.priced else arc.cost
            elif symbol < 0:
                lane.state = start if symbol == START else 0
                lane.cost = unknown_cost if symbol == UNKNOWN else 0
            else:
                lane.state = link_of(head)
                lane.cost += 0 if lane.priced else head.escape
                lane.priced |= is_flat(head)
            prefetch(table + lane.state)
            prefetch(table + lane.state + 3)
            if arc or symbol < 0 or head == table:
                if lane.t >= lane.begin:
                    costs[lane.t - begin] = lane.cost
                    if offsets:
                        offsets[lane.t - begin] = lane.state
                lane.t, lane.priced, lane.cost = lane.t + 1, False, 0
    return cost_array


def follow_each(const index_t[:, ::1] cells not None, const index_t[::1] offsets not None,
                const symbol_t[::1] symbols not None):
    """Return the cost and the target's offset for each pair of a state's offset and a symbol."""
    cost_array, target_array = np.empty(len(offsets), np.float32), np.array(offsets)
    cdef float[::1] costs = cost_array
    cdef index_t[::1] targets = target_array
    cdef Py_ssize_t i
    with nogil:
        for i in range(offsets.shape[0]):
            costs[i] = follow(<const Head*>&cells[0, 0], &targets[i], symbols[i])
    return cost_array, target_array


def row_costs(const index_t[:, ::1] cells not None, index_t offset, Py_ssize_t n_symbols):
    """Return the cost of each symbol in one state."""
    cost_array = np.empty(n_symbols, np.float32)
    cdef float[::1] costs = cost_array
    cdef const Head* table = <const Head*>&cells[0, 0]
    fill_costs(table, table + offset, 0, &costs[0], n_symbols)
    return cost_array
