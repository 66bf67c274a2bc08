"""Beam search over any machine and any channel.

A hypothesis is a machine's state at a position of the input. It goes on by keeping the symbol there, or by a rule of
the channel. Candidates wait at the position that they reach, where the dear ones are pruned and equal states merged.
"""
from libc.float cimport DBL_MAX
from libc.math cimport INFINITY
from libc.stdlib cimport free

from markovbias._core.common cimport index_t, reserve, state_t, symbol_t
from markovbias._core.lattice cimport KEEP, MAX_NOISY, SUBSTITUTE, Lattice, Rule, Step
from markovbias._core.machine cimport Machine, Move, StateIndex, Wanted

import numpy as np

cdef enum:
    RING = MAX_NOISY + 1

cdef double MAX_SLACK = 16  # a losing arc dearer than this cannot move a confidence
cdef double PER_SYMBOL = 1.5  # about what the best path pays a symbol, for judging rules that read ahead


cdef struct Candidate:
    state_t state
    double cost
    index_t node  # where it comes from; once merged into a hypothesis, its own
    index_t label


cdef struct Frontier:
    Candidate* items
    Py_ssize_t size, capacity
    double best


cdef struct Offer:
    # A rule that matches the input here. Offers with the same first clean symbol are chained.
    index_t rule
    index_t next
    float cost


cdef inline int enter(Frontier* frontier, state_t state, double cost, index_t node, index_t label) except -1 nogil:
    reserve(&frontier.items, &frontier.capacity, frontier.size + 1, sizeof(Candidate))
    frontier.items[frontier.size] = Candidate(state, cost, node, label)
    frontier.size += 1
    frontier.best = min(frontier.best, cost)
    return 0


cdef inline void sift_down(Candidate* heap, Py_ssize_t at, Py_ssize_t size) noexcept nogil:
    cdef Candidate item = heap[at]
    cdef Py_ssize_t child = 2 * at + 1
    while child < size:
        child += child + 1 < size and heap[child + 1].cost < heap[child].cost
        if item.cost <= heap[child].cost:
            break
        heap[at], at, child = heap[child], child, 2 * child + 1
    heap[at] = item


cdef class Beam:
    """One search. `rules` is a compiled channel: see `markovbias.correction.rules`.

    The input is given as the channel's codes, as the model's, and as an extra cost for editing each symbol.
    """
    cdef Machine machine
    cdef Lattice lattice
    cdef StateIndex index
    cdef const index_t[::1] first_rule
    cdef const float[::1] keep_cost, edit_cost
    cdef const symbol_t[::1] noisy, kept
    cdef float any_cost, unknown_cost
    cdef double threshold
    cdef Py_ssize_t width
    cdef Frontier[RING] waiting
    cdef Frontier alive
    cdef Offer* offers
    cdef Py_ssize_t n_offers, offer_capacity
    cdef index_t[::1] first_offer  # by first clean symbol; the last entry is for rules with no clean symbol
    cdef float[::1] surcharge

    def __init__(self, Machine machine not None, rules, noisy not None, kept not None, edit_cost not None, width,
                 threshold):
        self.machine, self.index, self.width, self.threshold = machine, StateIndex(), width, threshold
        self.lattice = Lattice(rules.cells, kept, rules.model_weight)
        self.first_rule, self.keep_cost = rules.first, rules.keep_cost
        self.any_cost, self.unknown_cost = rules.any_cost, rules.unknown_cost
        self.noisy, self.kept, self.edit_cost = noisy, kept, edit_cost
        self.first_offer = np.full(machine.n_symbols + 1, -1, np.int32)
        self.surcharge = np.full(machine.n_symbols + 1, self.any_cost, np.float32)
        for k in range(RING):
            self.waiting[k].best = INFINITY

    def __dealloc__(self):
        for k in range(RING):
            free(self.waiting[k].items)
        free(self.alive.items)
        free(self.offers)

    def search(self, const state_t[::1] starts not None, const float[::1] start_costs not None):
        """Return the lattice, or the position at which every hypothesis died."""
        cdef Py_ssize_t i, t, reached = 0, n = self.noisy.shape[0]
        with nogil:
            self.lattice.add_node(-1)
            for i in range(starts.shape[0]):
                enter(&self.waiting[0], starts[i], start_costs[i], 0, KEEP)
            for t in range(n + 1):
                self.gather(t)
                if self.alive.size:
                    reached = t
                    if t < n:
                        self.keep_symbol(t)
                        self.edit_symbols(t)
            if reached == n:
                self.finish()
        return self.lattice if reached == n else reached

    cdef int gather(self, Py_ssize_t t) except -1 nogil:
        """Turn the candidates at t into hypotheses."""
        cdef Frontier* frontier = &self.waiting[t % RING]
        cdef Candidate* items = frontier.items
        cdef Step* step
        cdef double limit = min(frontier.best + self.threshold, DBL_MAX)
        cdef Py_ssize_t i, n = 0, base = self.lattice.n_nodes, first_step = self.lattice.n_steps
        for i in range(frontier.size):
            items[n] = items[i]
            n += items[i].cost <= limit
        self.machine.tick()
        self.index.clear(min(n, self.width))
        self.alive.size, self.alive.best = 0, INFINITY
        if n <= self.width:
            for i in range(n):
                self.merge(&items[i], t, base, frontier.best)
        else:
            for i in reversed(range(n // 2)):
                sift_down(items, i, n)
            while n and self.alive.size < self.width:
                self.merge(&items[0], t, base, frontier.best)
                n -= 1
                items[0] = items[n]
                sift_down(items, 0, n)
        for i in range(first_step, self.lattice.n_steps):
            step = &self.lattice.steps[i]
            step.slack -= <float>(self.alive.items[step.target - base].cost - frontier.best)
        self.lattice.first_node[t], self.lattice.first_node[t + 1] = base, self.lattice.n_nodes
        self.lattice.first_step[t], self.lattice.first_step[t + 1] = first_step, self.lattice.n_steps
        frontier.size, frontier.best = 0, INFINITY
        return 0

    cdef inline int merge(self, Candidate* candidate, index_t t, index_t base, double best) except -1 nogil:
        cdef state_t key
        self.machine.settle(&candidate.state, &key)
        cdef index_t at = self.index.setdefault(key, self.alive.size)
        if at == self.alive.size:
            enter(&self.alive, candidate.state, INFINITY, base + at, KEEP)
            self.lattice.add_node(t)
        cdef Candidate* hypothesis = &self.alive.items[at]
        if candidate.cost < hypothesis.cost:
            hypothesis.state, hypothesis.cost = candidate.state, candidate.cost
            self.alive.best = min(self.alive.best, candidate.cost)
            self.lattice.nodes[base + at].best_step = self.lattice.n_steps
        if candidate.cost < hypothesis.cost + MAX_SLACK:
            self.lattice.add_step(candidate.node, base + at, candidate.label, candidate.cost - best)
        return 0

    cdef inline double limit(self, Py_ssize_t t, Py_ssize_t n_read) noexcept nogil:
        """The most that a candidate may cost after reading `n_read` symbols from t."""
        return min(self.waiting[(t + 1) % RING].best + (n_read - 1) * PER_SYMBOL + self.threshold, DBL_MAX)

    cdef int keep_symbol(self, Py_ssize_t t) except -1 nogil:
        cdef Frontier* reached = &self.waiting[(t + 1) % RING]
        cdef float channel = self.keep_cost[self.noisy[t]] if self.is_editable(t) else 0
        cdef const Candidate* hypothesis
        cdef Py_ssize_t i, k
        if channel == INFINITY:
            return 0
        for i in range(self.alive.size):
            hypothesis = &self.alive.items[i]
            if self.kept[t] < 0:
                enter(reached, self.machine.root, hypothesis.cost + channel + self.unknown_cost, hypothesis.node, KEEP)
                continue
            self.machine.n_moves = 0
            self.machine.push_moves_on(hypothesis.state, self.kept[t], self.limit(t, 1) - hypothesis.cost - channel)
            for k in range(self.machine.n_moves):
                enter(reached, self.machine.moves[k].target, hypothesis.cost + channel + self.machine.moves[k].cost,
                      hypothesis.node, KEEP)
        return 0

    cdef inline bint is_editable(self, Py_ssize_t t) noexcept nogil:
        return self.noisy[t] >= 0 and self.edit_cost[t] < INFINITY

    cdef int edit_symbols(self, Py_ssize_t t) except -1 nogil:
        if not self.is_editable(t):
            return 0
        cdef Wanted wanted = Wanted(0, self.list_offers(t), &self.surcharge[0])
        cdef Py_ssize_t i, k, nothing = self.machine.n_symbols
        cdef const Candidate* hypothesis
        cdef Move move
        cdef double cost
        for i in range(self.alive.size):
            hypothesis = &self.alive.items[i]
            cost = hypothesis.cost + self.edit_cost[t]
            wanted.budget = self.limit(t, 1) - cost
            if wanted.budget < wanted.least_surcharge:
                continue
            self.machine.n_moves = 0
            self.take_offers(self.first_offer[nothing], hypothesis.state, cost, hypothesis.node, t)
            self.machine.push_moves(hypothesis.state, &wanted)
            for k in range(self.machine.n_moves):
                move = self.machine.moves[k]
                if self.any_cost < INFINITY and move.symbol != self.kept[t]:
                    enter(&self.waiting[(t + 1) % RING], move.target, cost + move.cost + self.any_cost,
                          hypothesis.node, SUBSTITUTE - move.symbol)
                self.take_offers(self.first_offer[move.symbol], move.target, cost + move.cost, hypothesis.node, t)
        for i in range(self.n_offers):
            k = self.first_symbol(&self.lattice.rules[self.offers[i].rule])
            self.first_offer[k], self.surcharge[k] = -1, self.any_cost
        return 0

    cdef inline Py_ssize_t first_symbol(self, const Rule* rule) noexcept nogil:
        return rule.clean[0] if rule.n_clean else self.machine.n_symbols

    cdef float list_offers(self, Py_ssize_t t) except? -1 nogil:
        """List the rules that match at t and that the best hypothesis can afford. Returns the least surcharge."""
        cdef double affordable = self.limit(t, MAX_NOISY) - self.alive.best - self.edit_cost[t]
        cdef float surcharge, least = self.any_cost
        cdef const Rule* rule
        cdef index_t number, k, symbol
        self.n_offers = 0
        for number in range(self.first_rule[self.noisy[t]], self.first_rule[self.noisy[t] + 1]):
            rule = &self.lattice.rules[number]
            if rule.cost > affordable:  # rules come cheapest first
                break
            for k in range(1, rule.n_noisy):
                if t + k == self.noisy.shape[0] or self.noisy[t + k] != rule.noisy[k] or not self.is_editable(t + k):
                    break
            else:
                symbol, surcharge = self.first_symbol(rule), rule.cost - (rule.n_noisy - 1) * PER_SYMBOL
                reserve(&self.offers, &self.offer_capacity, self.n_offers + 1, sizeof(Offer))
                self.offers[self.n_offers] = Offer(number, self.first_offer[symbol], rule.cost)
                self.first_offer[symbol] = self.n_offers
                self.n_offers += 1
                self.surcharge[symbol], least = min(self.surcharge[symbol], surcharge), min(least, surcharge)
        return least

    cdef inline int take_offers(self, index_t offer, state_t state, double cost, index_t node,
                                Py_ssize_t t) except -1 nogil:
        while offer >= 0:
            self.apply_rule(self.offers[offer].rule, 1, state, cost + self.offers[offer].cost, node, t)
            offer = self.offers[offer].next
        return 0

    cdef int apply_rule(self, index_t number, index_t n_done, state_t state, double cost, index_t node,
                        Py_ssize_t t) except -1 nogil:
        """Pay for a rule's clean symbols after the first `n_done`."""
        cdef const Rule* rule = &self.lattice.rules[number]
        cdef double budget = self.limit(t, rule.n_noisy) - cost
        cdef Py_ssize_t k, begin = self.machine.n_moves
        cdef state_t key
        cdef Move move
        if budget < 0:
            return 0
        if n_done >= rule.n_clean:
            return enter(&self.waiting[(t + rule.n_noisy) % RING], state, cost, node, number)
        self.machine.settle(&state, &key)
        self.machine.push_moves_on(state, rule.clean[n_done], budget)
        for k in range(begin, self.machine.n_moves):
            move = self.machine.moves[k]
            self.apply_rule(number, n_done + 1, move.target, cost + move.cost, node, t)
        self.machine.n_moves = begin
        return 0

    cdef int finish(self) except -1 nogil:
        """Join the surviving hypotheses in one last node."""
        cdef index_t i, last = self.lattice.n_nodes
        self.lattice.cost = self.alive.best
        self.lattice.add_node(self.noisy.shape[0] + 1)
        for i in reversed(range(self.alive.size)):
            if self.alive.items[i].cost == self.alive.best:
                self.lattice.nodes[last].best_step = self.lattice.n_steps
            self.lattice.add_step(self.alive.items[i].node, last, KEEP, self.alive.items[i].cost - self.alive.best)
        return 0
