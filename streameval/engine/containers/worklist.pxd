@cython.final
cdef class Worklist:
    cdef int[::1] items
    cdef unsigned char[::1] holds
    cdef int size

    cdef void reserve(self, Py_ssize_t capacity)
    cdef void push(self, int item) noexcept
    cdef int pop(self) noexcept
    cdef void clear(self) noexcept


@cython.final
cdef class Stack:
    cdef int[::1] items
    cdef int size

    cdef void push(self, int item)
    cdef void clear(self)


@cython.final
cdef class IdPool:
    cdef int issued, count
    cdef int[::1] _returned

    cdef int take(self) noexcept
    cdef void give(self, int number)
