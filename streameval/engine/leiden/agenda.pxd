@cython.final
cdef class Agenda:
    cdef Chains order
    cdef double churn, credit, _haste
    cdef double[::1] reviewed_at, drift

    cdef void reserve(self, Py_ssize_t capacity)
    cdef void enter(self, int part) noexcept
    cdef void leave(self, int part) noexcept
    cdef void note_size(self, int edges) noexcept
    cdef void note_drift(self, int part, double share) noexcept
    cdef void note_churn(self, double share, double halves) noexcept
    cdef int take_due(self) noexcept
