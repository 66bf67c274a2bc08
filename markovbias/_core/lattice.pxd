from markovbias._core.common cimport index_t, reserve, symbol_t

cdef enum:
    MAX_NOISY = 3
    MAX_CLEAN = 4  # a rule for lost symbols also carries the symbol that follows them
    KEEP = -1      # an arc's label is a rule's number, KEEP, or SUBSTITUTE minus a clean symbol
    SUBSTITUTE = -2


cdef struct Rule:
    float cost
    index_t n_copies
    symbol_t first  # clean symbol, or the number of symbols if there is none
    symbol_t last
    index_t n_noisy
    index_t n_clean
    symbol_t noisy[MAX_NOISY]
    symbol_t clean[MAX_CLEAN]


cdef struct Step:
    index_t source
    index_t target
    index_t label
    float slack  # how much more this arc's best path costs than the target's best path


cdef struct Node:
    index_t position
    index_t best_step
    double cost               # of the best path to it
    double forward, backward  # log masses, relative to the best paths


cdef class Lattice:
    cdef const Rule* rules
    cdef const index_t[:, ::1] rule_cells
    cdef const symbol_t[::1] kept
    cdef Node* nodes
    cdef Step* steps
    cdef double* shares
    cdef Py_ssize_t n_nodes, n_steps, node_capacity, step_capacity, share_capacity
    cdef index_t[::1] first_node, first_step  # by position
    cdef double sharpness

    cdef int spell(self, const Step* step, symbol_t* out) noexcept nogil
    cdef void weigh(self) noexcept nogil
    cdef double mass(self, index_t begin, index_t end, const symbol_t* text, Py_ssize_t length) except -1 nogil

    cdef inline int add_node(self, index_t position) except -1 nogil:
        reserve(&self.nodes, &self.node_capacity, self.n_nodes + 1, sizeof(Node))
        self.nodes[self.n_nodes].position = position
        self.n_nodes += 1
        return 0

    cdef inline int add_step(self, index_t source, index_t target, index_t label, float slack) except -1 nogil:
        reserve(&self.steps, &self.step_capacity, self.n_steps + 1, sizeof(Step))
        self.steps[self.n_steps] = Step(source, target, label, slack)
        self.n_steps += 1
        return 0
