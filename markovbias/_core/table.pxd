"""The packed form of sparse rows with back-off.

A state is the offset of its head, and its arcs follow it directly, so that a visit costs one cache miss.
The root is at offset 0, and is always flat.
"""
from markovbias._core.common cimport expect, index_t, symbol_t


cdef struct Head:
    index_t link    # the failure link; complemented if the state is flat
    index_t n_arcs
    float escape    # a missing arc costs this plus the link's cost, or just this if the state is flat


cdef struct Arc:
    symbol_t symbol
    index_t target
    float cost


cdef inline bint is_flat(const Head* head) noexcept nogil:
    return head.link < 0


cdef inline index_t link_of(const Head* head) noexcept nogil:
    return ~head.link if head.link < 0 else head.link


cdef inline const Arc* arcs_of(const Head* head) noexcept nogil:
    return <const Arc*>(head + 1)


cdef inline const Arc* find_arc(const Head* head, symbol_t symbol) noexcept nogil:
    cdef const Arc* arc = arcs_of(head)
    cdef index_t half, n = head.n_arcs
    if expect(n > 64, False) and 0 <= symbol < n and arc[symbol].symbol == symbol:  # a full row, such as the root's
        return arc + symbol
    while n > 1:
        half = n >> 1
        arc += half if arc[half].symbol <= symbol else 0
        n -= half
    return arc if n and arc.symbol == symbol else NULL


cdef inline float follow(const Head* table, index_t* state, symbol_t symbol) noexcept nogil:
    """Move `state` along `symbol`, and return the cost in nats."""
    cdef const Head* head = table + state[0]
    cdef const Arc* arc
    cdef float cost = 0
    cdef bint priced = False  # past a flat state, only the target is still unknown
    while True:
        arc = find_arc(head, symbol)
        if arc:
            state[0] = arc.target
            return cost if priced else cost + arc.cost
        if not priced:
            cost += head.escape
            priced = is_flat(head)
        if head == table:
            state[0] = 0
            return cost
        head = table + link_of(head)


cdef inline void fill_costs(const Head* table, const Head* head, float spent, float* costs,
                            Py_ssize_t n_symbols) noexcept nogil:
    """Write what `follow` would return for every symbol. Longer contexts overwrite what shorter ones said."""
    cdef Py_ssize_t k
    if head.n_arcs < n_symbols:
        if is_flat(head):
            for k in range(n_symbols):
                costs[k] = spent + head.escape
        else:
            fill_costs(table, table + head.link, spent + head.escape, costs, n_symbols)
    for k in range(head.n_arcs):
        costs[arcs_of(head)[k].symbol] = spent + arcs_of(head)[k].cost
