cdef class Ledger:
    cdef double clock, era_start, owed, _dust
    cdef Pipeline _pipeline
    cdef Graph _graph
    cdef bint has_paid, _directed
    cdef ExactSums _accounts

    cdef void advance(self, double time)
    cdef bint has_expired(self, double time) except -1
    cdef void prefetch(self, int edge) noexcept
    cdef bint debit(self, source, target, double amount, double time) except -1
    cdef bint replace(self, source, target, double weight, double time) except -1
    cdef bint remove(self, source, target, double time) except -1
    cdef void add_vertex(self, key)
    cdef bint remove_vertex(self, key, double time) except -1
    @cython.locals(half=cython.int)
    cdef tuple entries(self)
    cdef void credit(self, source, target, double amount, double time)
    cdef double stored(self, double weight, double time) noexcept
    cdef bint _remove_edge(self, int edge, double time) except -1
    cdef int _open(self, source, target) except -1
    cdef int _account(self, int half) noexcept
    cdef void _deposit(self, int account, double weight, double time)
    cdef bint _withdraw(self, int account, double weight, double time) except -1
    @cython.locals(found=cython.bint)
    cdef bint _void(self, int account, double time) except -1
    cdef void _commit(self, int edge, double before)
