cdef double rounding_error(double left, double right) noexcept
cdef bint is_exact(double left, double right) noexcept


@cython.final
@cython.no_gc
cdef class ExactSums:
    cdef double[::1] value, _remainder
    cdef dict _spilled

    cpdef void reserve(self, Py_ssize_t capacity)
    cpdef inline void add(self, Py_ssize_t cell, double amount)
    cdef inline void exchange(self, Py_ssize_t cell, double before, double after)
    cpdef void reset(self, Py_ssize_t cell, double amount)
    cpdef list parts(self, Py_ssize_t cell)
    cdef void _add_with_remainder(self, Py_ssize_t cell, double amount)
    cdef void _add_by_parts(self, Py_ssize_t cell, double amount)


@cython.final
@cython.no_gc
cdef class SquareSum:
    cdef ExactSums _sums

    cdef void replace(self, double before, double after)
    cdef double over_square_of(self, double whole) noexcept
    cdef void _add(self, double term, double sign)
