"""A trie of lower-case words: looking words up, and finding those that a token may be a misreading of.

The search is branch and bound on  channel cost + word cost,  where each node knows the cheapest word below it. Near the
root every letter has a branch, so errors must be earned there: the first letters get one dear error or two cheap ones.
"""
cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint32_t
from libc.string cimport memcmp, memcpy, memset

from markovbias._core.common cimport flag_t, index_t, pause
from markovbias._core.confusions cimport SPAN, RuleIndex, Run

import numpy as np

cdef enum:
    LONGEST = 30
    N_BEST = 3
    BUCKETS = 64       # the rules at a position are chained by the low bits of their first clean character
    MOST_OFFERS = 160  # at one position
    MOST_VISITS = 800
    APOSTROPHE = 39
    SPACE = 32

MAX_LENGTH = LONGEST
cdef float FIRST_ALLOWANCE = 12.5, ALLOWANCE_PER_LETTER = 2.2  # of channel cost
cdef float SECOND_PIECE = 3


cdef struct Node:
    uint32_t label
    index_t first  # of its children, which end where the next node's start, and are sorted by label
    float cost     # of the word that ends here, or infinity
    float least    # of any word from here on


cdef struct Offer:
    float cost
    uint32_t clean[SPAN]
    short n_read, next


cdef struct Suggestion:
    float cost
    int head, tail, length  # the token's first `head` characters stay, and those from `tail` on
    uint32_t text[LONGEST + 2 * SPAN]


cdef inline const Node* child(const Node* nodes, const Node* node, uint32_t label) noexcept nogil:
    cdef index_t i
    for i in range(node.first, node[1].first):
        if nodes[i].label >= label:
            return nodes + i if nodes[i].label == label else NULL
    return NULL


cdef float cost_of(const Node* nodes, const uint32_t* word, Py_ssize_t length) noexcept nogil:
    """A word with an apostrophe that is not listed is the two words on its sides."""
    cdef const Node* node = nodes
    cdef Py_ssize_t i = 0
    while node != NULL and i < length:
        node, i = child(nodes, node, word[i]), i + 1
    if node != NULL and node.cost < INFINITY:
        return node.cost
    for i in reversed(range(1, length - 1 if length <= LONGEST else 0)):
        if word[i] == APOSTROPHE:
            return cost_of(nodes, word, i) + cost_of(nodes, word + i + 1, length - i - 1)
    return INFINITY


def word_costs(const index_t[:, ::1] cells not None, const uint32_t[::1] text not None,
               const int64_t[::1] start not None, const int64_t[::1] end not None):
    cost_array = np.empty(len(start), np.float32)
    cdef float[::1] costs = cost_array
    cdef Py_ssize_t i
    with nogil:
        for i in range(start.shape[0]):
            costs[i] = cost_of(<const Node*>&cells[0, 0], &text[start[i]], end[i] - start[i])
    return cost_array


@cython.final
cdef class Speller:
    """One thread's search. `lower_clean` is each rule's clean side in lower case.

    It keeps the few cheapest words within `margin` of the best. None of them costs over `dearest_word` by itself.
    """
    cdef const index_t[:, ::1] cells
    cdef const uint32_t[:, ::1] lower_clean
    cdef const Node* nodes
    cdef RuleIndex rules
    cdef float margin, dearest_word, bound, space_cost
    cdef const uint32_t* token
    cdef int length, word_end, n_visits, n_best
    cdef Offer[LONGEST + 1][MOST_OFFERS] offers
    cdef short[LONGEST + 1][BUCKETS + 1] first_offer  # the last chain is of the rules with no clean character
    cdef float[LONGEST + 1] cheapest  # error at each position
    cdef Suggestion current
    cdef Suggestion[N_BEST + 1] best

    def __init__(self, cells not None, RuleIndex rules not None, lower_clean not None, margin, dearest_word,
                 space_cost):
        self.cells, self.rules, self.lower_clean = cells, rules, lower_clean
        self.nodes = <const Node*>&self.cells[0, 0]
        self.margin, self.dearest_word, self.space_cost = margin, dearest_word, space_cost

    def suggest(self, const uint32_t[::1] text not None, const uint32_t[::1] lower not None,
                const flag_t[::1] in_word not None, const int64_t[::1] start not None,
                const int64_t[::1] end not None, const float[::1] budget not None):
        """Return a row for each suggestion, with its token, head, tail and length, and their text end to end."""
        row_array = np.empty((N_BEST * len(start), 4), np.int64)
        text_array = np.empty(N_BEST * len(start) * (LONGEST + 2 * SPAN) + 1, np.uint32)
        cdef int64_t[:, ::1] rows = row_array
        cdef uint32_t[::1] words = text_array
        cdef Py_ssize_t i, k, n = 0, n_letters = 0
        with nogil:
            for i in range(start.shape[0]):
                if i & 1023 == 1023:
                    pause()
                self.search(&text[start[i]], &lower[start[i]], &in_word[start[i]], end[i] - start[i], budget[i])
                for k in range(self.n_best):
                    if self.best[k].cost <= self.best[0].cost + self.margin:
                        rows[n, 0], rows[n, 1], rows[n, 2] = i, self.best[k].head, self.best[k].tail
                        rows[n, 3] = self.best[k].length
                        memcpy(&words[n_letters], self.best[k].text, self.best[k].length * sizeof(uint32_t))
                        n, n_letters = n + 1, n_letters + self.best[k].length
        return row_array[:n], text_array[:n_letters]

    cdef void search(self, const uint32_t* token, const uint32_t* lower, const flag_t* in_word, int length,
                     float budget) noexcept nogil:
        """Marks at either end of the token may stay as they are, or be misread letters."""
        cdef int at, word_start = 0
        self.token, self.length, self.word_end, self.bound = lower, length, length, budget
        self.n_visits = self.n_best = 0
        if length > LONGEST:
            return
        while self.word_end and not in_word[self.word_end - 1]:
            self.word_end -= 1
        while word_start < self.word_end and not in_word[word_start]:
            word_start += 1
        self.bound = min(budget, cost_of(self.nodes, lower + word_start, self.word_end - word_start) + self.margin)
        for at in range(length + 1):
            self.list_offers(token, at)
        for at in reversed(range(word_start + 1)):
            self.current.head = at
            self.visit(self.nodes, at, 0, 0)

    cdef void list_offers(self, const uint32_t* token, int at) noexcept nogil:
        cdef Run run
        cdef Offer* offer
        cdef index_t rule
        cdef int n_read, chain, n = 0
        cdef float dearest = min(self.bound - self.nodes.least, self.rules.unlisted_cost - 1.5)
        memset(self.first_offer[at], -1, sizeof(self.first_offer[at]))
        self.cheapest[at] = self.rules.unlisted_cost
        for n_read in reversed(range(min(<int>SPAN, self.length - at) + 1)):
            run = self.rules.read_as(token + at, n_read)
            for rule in range(run.begin, min(run.end, run.begin + MOST_OFFERS - n)):
                if self.rules.cost[rule] > dearest:
                    break
                offer = &self.offers[at][n]
                memcpy(offer.clean, &self.lower_clean[rule, 0], sizeof(offer.clean))
                chain = offer.clean[0] % BUCKETS if offer.clean[0] else BUCKETS
                offer.cost, offer.n_read, offer.next = self.rules.cost[rule], n_read, self.first_offer[at][chain]
                self.first_offer[at][chain], self.cheapest[at], n = n, min(self.cheapest[at], offer.cost), n + 1

    cdef void visit(self, const Node* node, int at, int depth, float cost) noexcept nogil:
        """The token is read up to `at`, and `depth` letters are spelled. Keeping a letter is tried first."""
        cdef const Node* below
        self.n_visits += 1
        if self.n_visits > MOST_VISITS or depth >= LONGEST or not self.affords(node, cost):
            return
        if node.cost <= self.dearest_word:
            if at >= self.word_end:
                self.record(at, depth, cost + node.cost)
            elif self.affords(self.nodes, cost + node.cost + self.space_cost) and depth + self.word_end - at < LONGEST:
                self.split(at, depth, cost + node.cost + self.space_cost)
        below = child(self.nodes, node, self.token[at]) if at < self.length else NULL
        if below:
            self.current.text[depth] = below.label
            self.visit(below, at + 1, depth + 1, cost)
        cdef float allowed = FIRST_ALLOWANCE + ALLOWANCE_PER_LETTER * max(depth - 1, 0)
        if cost + self.cheapest[at] <= allowed and self.affords(node, cost + self.cheapest[at]):
            self.try_errors(node, at, depth, cost, allowed)

    cdef void split(self, int at, int depth, float cost) noexcept nogil:
        """The rest of the token is a second word, as it stands."""
        cdef int n = self.word_end - at
        self.current.text[depth] = SPACE
        memcpy(&self.current.text[depth + 1], self.token + at, n * sizeof(uint32_t))
        self.record(self.word_end, depth + 1 + n, cost + cost_of(self.nodes, self.token + at, n))

    cdef void try_errors(self, const Node* node, int at, int depth, float cost, float allowed) noexcept nogil:
        cdef const Node* below
        cdef const Offer* offer
        cdef index_t i
        cdef short number = self.first_offer[at][BUCKETS]
        cdef float unlisted = cost + self.rules.unlisted_cost
        while number >= 0:
            offer = &self.offers[at][number]
            if cost + offer.cost <= allowed:
                self.visit(node, at + offer.n_read, depth, cost + offer.cost)
            number = offer.next
        for i in range(node.first, node[1].first):
            below = self.nodes + i
            if not self.affords(below, cost + self.cheapest[at]):
                continue
            number = self.first_offer[at][below.label % BUCKETS]
            while number >= 0:
                offer = &self.offers[at][number]
                if offer.clean[0] == below.label and cost + offer.cost <= allowed:
                    self.spell(offer, below, at, depth, cost + offer.cost)
                number = offer.next
            if unlisted <= allowed and self.affords(below, unlisted):
                self.current.text[depth] = below.label
                if at < self.length and below.label != self.token[at]:
                    self.visit(below, at + 1, depth + 1, unlisted)
                    if at + 1 < self.length:  # a letter that broke into two pieces
                        self.visit(below, at + 2, depth + 1, unlisted + SECOND_PIECE)
                self.visit(below, at, depth + 1, unlisted)
        if at < self.length and unlisted <= allowed:
            self.visit(node, at + 1, depth, unlisted)

    cdef inline bint affords(self, const Node* node, float cost) noexcept nogil:
        return cost + node.least <= self.bound and node.least <= self.dearest_word

    cdef inline void spell(self, const Offer* offer, const Node* node, int at, int depth, float cost) noexcept nogil:
        """`node` is past the offer's first clean letter."""
        cdef int n = 1
        while node != NULL and n < SPAN and offer.clean[n] and self.affords(node, cost):
            node, n = child(self.nodes, node, offer.clean[n]), n + 1
        if node != NULL and self.affords(node, cost):
            memcpy(&self.current.text[depth], offer.clean, sizeof(offer.clean))
            self.visit(node, at + offer.n_read, depth + n, cost)

    cdef void record(self, int tail, int length, float cost) noexcept nogil:
        cdef Suggestion* other
        cdef int k, place = self.n_best
        if cost > self.bound:
            return
        self.current.cost, self.current.tail, self.current.length = cost, tail, length
        for k in range(self.n_best):
            other = &self.best[k]
            if (other.head == self.current.head and other.tail == tail and other.length == length
                    and memcmp(other.text, self.current.text, length * sizeof(uint32_t)) == 0):
                if other.cost <= cost:
                    return
                place = k
        self.n_best = min(self.n_best + (place == self.n_best), <int>N_BEST)
        while place and self.best[place - 1].cost > cost:
            self.best[place], place = self.best[place - 1], place - 1
        self.best[place] = self.current
        self.bound = min(self.bound, cost + self.margin)
        if self.n_best == N_BEST:
            self.bound = min(self.bound, self.best[N_BEST - 1].cost)
