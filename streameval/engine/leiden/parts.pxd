@cython.final
cdef class Parts:
    cdef int[::1] of
    cdef records.Member[::1] member
    cdef Chains members
    cdef ExactSums volume, total
    cdef long long[::1] birth
    cdef long long births
    cdef IdPool _numbers
    cdef Agenda _agenda

    cdef void reserve_vertices(self, Py_ssize_t capacity)
    cdef int open(self) except -1
    cdef void close_if_empty(self, int part)
    cdef void put(self, int vertex, int part)
    cdef void reweigh(self, int vertex, double strength)
    cdef void note_change(self, int vertex, double weight) noexcept
