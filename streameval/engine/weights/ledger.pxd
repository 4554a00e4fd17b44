cdef class Ledger:
    cdef double clock, era_start, owed, _dust
    cdef Pipeline _pipeline
    cdef Graph _graph
    cdef bint has_paid, _directed
    cdef ExactSums _accounts

    cdef void advance(self, double time)
    cdef bint has_expired(self, double time) except -1
    cdef void prefetch(self, int edge) noexcept
    cdef inline bint debit(self, int u, int v, double amount, double time) except -1
    cdef void retract(self, int u, int v, double time)
    @cython.locals(room=cython.double)
    cdef list still_held(self, int u, int v, list made)
    cdef bint has_faded(self, double time) noexcept
    cdef inline bint replace(self, int u, int v, double weight, double time) except -1
    cdef inline bint remove(self, int u, int v, double time) except -1
    cdef void remove_vertex(self, int vertex, double time)
    @cython.locals(half=cython.int)
    cdef tuple entries(self)
    cdef inline void credit(self, int u, int v, double amount, double time)
    cdef double stored(self, double weight, double time) noexcept
    cdef inline bint _remove_edge(self, int edge, double time) except -1
    cdef inline void _note_payment(self, int u, int v, double before)
    cdef inline int _account(self, int half) noexcept
    cdef void _deposit(self, int account, double weight, double time)
    cdef bint _withdraw(self, int account, double weight, double time) except -1
    cdef void _take_back(self, int account, double time)
    @cython.locals(found=cython.bint)
    cdef bint _void(self, int account, double time) except -1
    cdef void _commit(self, int edge, double before)
