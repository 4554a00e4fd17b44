@cython.final
cdef class Pile:
    cdef int size
    cdef int[::1] _items
    cdef long long[::1] _ranks

    cdef inline void push(self, int item, long long rank)
    @cython.locals(gap=cython.int)
    cdef inline void sort(self)
    cdef inline int pop(self) noexcept
    cdef void _grow(self)
    cdef void _sort_many(self)


@cython.final
cdef class Heap:
    cdef unsigned char[::1] holds
    cdef int size
    cdef int[::1] _items
    cdef long long[::1] _ranks

    cdef void reserve(self, Py_ssize_t capacity)
    cdef void push(self, int item, long long rank)
    @cython.locals(gap=cython.int, child=cython.int)
    cdef int pop(self) noexcept
    cdef inline void _lift(self, int gap, int item, long long rank) noexcept
    cdef inline void _put(self, int place, int item, long long rank) noexcept
