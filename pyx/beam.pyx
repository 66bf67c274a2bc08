"""Beam search over any machine and any channel.

A hypothesis is a machine's state at a position of the input. It goes on by keeping the symbol there, or by a rule of
the channel. Candidates wait at the position that they reach, where the dear ones are pruned and equal states merged.
Pruning goes by *rank*: the cost so far plus a lookahead, which guesses how well the coming input follows.
"""
cimport cython
from libc.float cimport DBL_MAX
from libc.math cimport INFINITY
from libc.stdlib cimport free

from markovbias._core.common cimport index_t, pause, reserve, state_t, symbol_t
from markovbias._core.lattice cimport KEEP, MAX_CLEAN, MAX_NOISY, SUBSTITUTE, Lattice, Rule, Step
from markovbias._core.machine cimport Machine, Move, StateIndex, Wanted

import numpy as np

cdef enum:
    RING = MAX_NOISY + 1
    WORK_BETWEEN_PAUSES = 1 << 19  # a wide beam takes long over one block

cdef double MAX_SLACK = 16  # a losing arc dearer than this cannot move a confidence
cdef double PER_SYMBOL = 1.5  # about what the best path pays a symbol, for judging rules that read ahead


cdef struct Candidate:
    state_t state
    double cost, rank
    float grace   # how far past the threshold it may go
    index_t node  # where it comes from; once merged into a hypothesis, its own
    index_t label


cdef struct Frontier:
    Candidate* items
    Py_ssize_t size, capacity
    double best  # rank


cdef struct Offer:
    # A rule that matches the input here. Offers with the same first clean symbol are chained.
    index_t rule, next
    float cost, lookahead


cdef inline int enter(Frontier* frontier, Candidate candidate) except -1 nogil:
    reserve(&frontier.items, &frontier.capacity, frontier.size + 1, sizeof(Candidate))
    frontier.items[frontier.size] = candidate
    frontier.size += 1
    frontier.best = min(frontier.best, candidate.rank)
    return 0


cdef inline void sift_down(Candidate* heap, Py_ssize_t at, Py_ssize_t size) noexcept nogil:
    cdef Candidate item = heap[at]
    cdef Py_ssize_t child = 2 * at + 1
    while child < size:
        child += child + 1 < size and heap[child + 1].rank < heap[child].rank
        if item.rank <= heap[child].rank:
            break
        heap[at], at, child = heap[child], child, 2 * child + 1
    heap[at] = item


@cython.final
cdef class Beam:
    """One search. `rules` is a `CompiledRules`, and `observed` an `Observed`, of `markovbias.decoding`."""
    cdef Machine machine
    cdef Lattice lattice
    cdef StateIndex index
    cdef const index_t[::1] first_rule, lookahead_row
    cdef const float[::1] keep_cost, edit_cost
    cdef const float[:, ::1] lookaheads
    cdef const symbol_t[::1] noisy, kept
    cdef float any_cost, unknown_cost, grace
    cdef const float[::1] threshold  # by position
    cdef Py_ssize_t width, t
    cdef symbol_t end_mark
    cdef double ceiling  # the highest rank still worth having at t + 1
    cdef Frontier[RING] waiting
    cdef Frontier alive
    cdef Offer* offers
    cdef Py_ssize_t n_offers, offer_capacity
    cdef index_t[::1] first_offer  # by first clean symbol; the last entry is for rules with no clean symbol
    cdef float[::1] surcharge

    def __init__(self, Machine machine not None, rules, observed, lookaheads not None, lookahead_row not None, width,
                 threshold not None, grace):
        self.grace, self.end_mark = grace, rules.end_mark
        self.machine, self.index, self.width, self.threshold = machine, StateIndex(), width, threshold
        self.lattice = Lattice(rules.cells, observed.kept, rules.model_weight)
        self.first_rule, self.keep_cost = rules.first, rules.keep_cost
        self.any_cost, self.unknown_cost = rules.any_cost, rules.unknown_cost
        self.noisy, self.kept, self.edit_cost = observed.noisy, observed.kept, observed.edit_cost
        self.lookaheads, self.lookahead_row = lookaheads, lookahead_row
        self.first_offer = np.full(machine.n_symbols + 1, -1, np.int32)
        self.surcharge = np.full(machine.n_symbols + 1, INFINITY, np.float32)
        for k in range(RING):
            self.waiting[k].best = INFINITY

    def __dealloc__(self):
        for k in range(RING):
            free(self.waiting[k].items)
        free(self.alive.items)
        free(self.offers)

    def search(self, const state_t[::1] starts not None, const float[::1] start_costs not None):
        """Return the lattice, or the position at which every hypothesis died."""
        cdef Py_ssize_t i, t, reached = 0, work = 0, n = self.noisy.shape[0]
        with nogil:
            self.lattice.add_node(-1)
            for i in range(starts.shape[0]):
                enter(&self.waiting[0], Candidate(starts[i], start_costs[i], start_costs[i], 0, 0, KEEP))
            for t in range(n + 1):
                self.t = t
                self.gather()
                if self.alive.size:
                    reached = t
                    if t < n:
                        self.expand()
                work += self.alive.size + self.waiting[(t + 1) % RING].size
                if work > WORK_BETWEEN_PAUSES:
                    work = 0
                    pause()
            if reached == n:
                self.finish()
        return self.lattice if reached == n else reached

    cdef int gather(self) except -1 nogil:
        """Turn the candidates at t into hypotheses, the best first, since it tightens the ceiling for the others."""
        cdef Frontier* frontier = &self.waiting[self.t % RING]
        cdef Candidate* items = frontier.items
        cdef Step* step
        cdef double rank, least = frontier.best, limit = min(least + self.threshold[self.t], DBL_MAX)
        cdef Py_ssize_t i, n = 0, best = 0, base = self.lattice.n_nodes, first_step = self.lattice.n_steps
        for i in range(frontier.size):
            rank, items[n] = items[i].rank, items[i]
            best = n if rank <= least else best
            n += rank <= limit + items[n].grace
        self.machine.tick()
        self.index.clear(min(n, self.width))
        self.alive.size = 0
        if 0 < n <= self.width:
            items[0], items[best] = items[best], items[0]
            for i in range(n):
                self.merge(&items[i], base, least)
        else:
            for i in reversed(range(n // 2)):
                sift_down(items, i, n)
            while n and self.alive.size < self.width:
                self.merge(&items[0], base, least)
                n -= 1
                items[0] = items[n]
                sift_down(items, 0, n)
        for i in range(first_step, self.lattice.n_steps):
            step = &self.lattice.steps[i]
            step.slack -= <float>(self.alive.items[step.target - base].cost - least)
        for i in range(self.alive.size):
            self.lattice.nodes[base + i].cost = self.alive.items[i].cost
        self.lattice.first_node[self.t], self.lattice.first_node[self.t + 1] = base, self.lattice.n_nodes
        self.lattice.first_step[self.t], self.lattice.first_step[self.t + 1] = first_step, self.lattice.n_steps
        frontier.size, frontier.best = 0, INFINITY
        return 0

    cdef inline int merge(self, Candidate* candidate, index_t base, double origin) except -1 nogil:
        cdef state_t key
        self.machine.settle(&candidate.state, &key)
        cdef index_t at = self.index.setdefault(key, self.alive.size)
        if at == self.alive.size:
            enter(&self.alive, Candidate(candidate.state, INFINITY, INFINITY, 0, base + at, KEEP))
            self.lattice.add_node(self.t)
        cdef Candidate* hypothesis = &self.alive.items[at]
        hypothesis.grace = max(hypothesis.grace, candidate.grace)
        if candidate.cost < hypothesis.cost:
            hypothesis.state, hypothesis.cost = candidate.state, candidate.cost
            self.lattice.nodes[base + at].best_step = self.lattice.n_steps
        if candidate.cost < hypothesis.cost + MAX_SLACK:
            self.lattice.add_step(candidate.node, base + at, candidate.label, candidate.cost - origin)
        return 0

    cdef int expand(self) except -1 nogil:
        self.ceiling = min(self.waiting[(self.t + 1) % RING].best + self.threshold[self.t + 1], DBL_MAX)
        if not self.is_editable(self.t):
            return self.keep_symbol(0)
        self.keep_symbol(self.keep_cost[self.noisy[self.t]])
        return self.substitute_any() if self.any_cost < INFINITY else self.apply_rules()

    cdef inline bint is_editable(self, Py_ssize_t t) noexcept nogil:
        return self.noisy[t] >= 0 and self.edit_cost[t] < INFINITY

    cdef inline const float* lookahead_after(self, Py_ssize_t n_read) noexcept nogil:
        """The lookahead for each last clean symbol, and finally for none, once `n_read` more symbols are read."""
        return &self.lookaheads[self.lookahead_row[self.t + n_read - 1], 0]

    cdef inline int propose(self, Py_ssize_t n_read, state_t state, double cost, float lookahead, index_t node,
                            index_t label, float grace) except -1 nogil:
        if cost + lookahead <= self.ceiling + (n_read - 1) * PER_SYMBOL + grace:
            enter(&self.waiting[(self.t + n_read) % RING],
                  Candidate(state, cost, cost + lookahead, grace, node, label))
            if n_read == 1:
                self.ceiling = min(self.ceiling, cost + lookahead + self.threshold[self.t + 1])
        return 0

    cdef int keep_symbol(self, float channel_cost) except -1 nogil:
        cdef symbol_t symbol = self.kept[self.t]
        cdef float lookahead = self.lookahead_after(1)[symbol if symbol >= 0 else self.machine.n_symbols]
        cdef const Candidate* hypothesis
        cdef Py_ssize_t i, k
        cdef Move move
        cdef double cost, budget
        # What the leader becomes by changing nothing is every edit's main rival, so confidences need it to survive.
        self.alive.items[0].grace = self.grace
        for i in range(self.alive.size):
            hypothesis = &self.alive.items[i]
            cost = hypothesis.cost + channel_cost
            budget = self.ceiling + hypothesis.grace - cost - lookahead
            self.machine.n_moves = 0
            if symbol < 0:
                self.machine.push(self.machine.root, symbol, self.unknown_cost)
            elif budget >= 0:
                self.machine.push_moves_on(hypothesis.state, symbol, budget)
            for k in range(self.machine.n_moves):
                move = self.machine.moves[k]
                self.propose(1, move.target, cost + move.cost, lookahead, hypothesis.node, KEEP, hypothesis.grace)
        return 0

    cdef int substitute_any(self) except -1 nogil:
        cdef Wanted wanted = Wanted(0, 0, self.lookahead_after(1))
        cdef const Candidate* hypothesis
        cdef Py_ssize_t i, k
        cdef Move move
        cdef double cost
        for i in range(self.alive.size):
            hypothesis = &self.alive.items[i]
            cost = hypothesis.cost + self.edit_cost[self.t] + self.any_cost
            if cost <= self.ceiling:
                wanted.budget, self.machine.n_moves = self.ceiling - cost, 0
                self.machine.push_moves(hypothesis.state, &wanted)
                for k in range(self.machine.n_moves):
                    move = self.machine.moves[k]
                    if move.symbol != self.kept[self.t] and move.symbol != self.end_mark:
                        self.propose(1, move.target, cost + move.cost, wanted.surcharge[move.symbol], hypothesis.node,
                                     SUBSTITUTE - move.symbol, 0)
        return 0

    cdef int apply_rules(self) except -1 nogil:
        cdef Wanted wanted = Wanted(0, self.list_offers(), &self.surcharge[0])
        cdef const Candidate* hypothesis
        cdef Py_ssize_t i, k
        cdef Move move
        cdef double cost
        for i in range(self.alive.size):
            hypothesis = &self.alive.items[i]
            cost = hypothesis.cost + self.edit_cost[self.t]
            if cost + wanted.least_surcharge <= self.ceiling:
                wanted.budget, self.machine.n_moves = self.ceiling - cost, 0
                self.take_offers(self.machine.n_symbols, hypothesis.state, cost, hypothesis.node)
                self.machine.push_moves(hypothesis.state, &wanted)
                for k in range(self.machine.n_moves):
                    move = self.machine.moves[k]
                    self.take_offers(move.symbol, move.target, cost + move.cost, hypothesis.node)
        for i in range(self.n_offers):
            k = self.lattice.rules[self.offers[i].rule].first
            self.first_offer[k], self.surcharge[k] = -1, INFINITY
        return 0

    cdef float list_offers(self) except? -1 nogil:
        """List the rules that match at t and that the best hypothesis can afford. Returns the least surcharge."""
        cdef Py_ssize_t t = self.t
        cdef double cheapest = INFINITY
        cdef float lookahead, surcharge, least = INFINITY
        cdef const Rule* rule
        cdef index_t k, n = 0, number = self.first_rule[self.noisy[t]], stop = self.first_rule[self.noisy[t] + 1]
        cdef symbol_t[MAX_NOISY] coming
        cdef const float* lookaheads[MAX_NOISY]
        cdef bint readable = True
        for k in range(self.alive.size):
            cheapest = min(cheapest, self.alive.items[k].cost)
        cdef double affordable = self.ceiling - cheapest - self.edit_cost[t]
        for k in range(MAX_NOISY):
            readable &= t + k < self.noisy.shape[0] and self.is_editable(t + k)
            coming[k] = self.noisy[t + k] if readable else -2
            lookaheads[k] = self.lookahead_after(k + 1 if readable else 1)
        reserve(&self.offers, &self.offer_capacity, stop - number + 1, sizeof(Offer))
        # Rules come cheapest first. Which of them pass is too random to branch on.
        while number < stop and self.lattice.rules[number].cost <= affordable + PER_SYMBOL:
            rule = &self.lattice.rules[number]
            lookahead = lookaheads[rule.n_noisy - 1][rule.last]
            surcharge = rule.cost + lookahead - (rule.n_noisy - 1) * PER_SYMBOL
            self.offers[n] = Offer(number, -1, surcharge, lookahead)
            n += ((surcharge <= affordable) & ((rule.noisy[1] < 0) | (rule.noisy[1] == coming[1]))
                  & ((rule.noisy[2] < 0) | (rule.noisy[2] == coming[2])))
            number += 1
        self.n_offers = n
        for k in range(n):
            rule, surcharge = &self.lattice.rules[self.offers[k].rule], self.offers[k].cost
            self.offers[k].cost, self.offers[k].next = rule.cost, self.first_offer[rule.first]
            self.first_offer[rule.first] = k
            self.surcharge[rule.first], least = min(self.surcharge[rule.first], surcharge), min(least, surcharge)
        return least

    cdef inline int take_offers(self, symbol_t first_symbol, state_t state, double cost, index_t node) except -1 nogil:
        cdef index_t offer = self.first_offer[first_symbol]
        while offer >= 0:
            self.spell_out(&self.offers[offer], 1, state, cost + self.offers[offer].cost, node)
            offer = self.offers[offer].next
        return 0

    cdef int spell_out(self, const Offer* offer, index_t n_done, state_t state, double cost,
                       index_t node) except -1 nogil:
        """Pay for a rule's clean symbols after the first `n_done`."""
        cdef const Rule* rule = &self.lattice.rules[offer.rule]
        cdef double budget = self.ceiling + (rule.n_noisy - 1) * PER_SYMBOL - cost - offer.lookahead
        cdef Py_ssize_t k, begin = self.machine.n_moves
        cdef state_t key
        if budget < 0:
            return 0
        if n_done >= min(rule.n_clean, MAX_CLEAN):
            return self.propose(rule.n_noisy, state, cost, offer.lookahead, node, offer.rule, 0)
        self.machine.settle(&state, &key)
        self.machine.push_moves_on(state, rule.clean[n_done], budget)
        for k in range(begin, self.machine.n_moves):
            self.spell_out(offer, n_done + 1, self.machine.moves[k].target, cost + self.machine.moves[k].cost, node)
        self.machine.n_moves = begin
        return 0

    cdef int finish(self) except -1 nogil:
        """Join the surviving hypotheses in one last node."""
        cdef index_t i, best = 0, last = self.lattice.n_nodes
        cdef const Candidate* alive = self.alive.items
        for i in range(self.alive.size):
            best = i if alive[i].cost < alive[best].cost else best
        self.lattice.add_node(self.t + 1)
        self.lattice.nodes[last].best_step = self.lattice.n_steps + best
        for i in range(self.alive.size):
            self.lattice.add_step(alive[i].node, last, KEEP, alive[i].cost - alive[best].cost)
        self.lattice.first_step[self.t + 2] = self.lattice.n_steps
        self.lattice.weigh()
        return 0
