// Relaxed atomics among all the threads of a device. Order comes from explicit fences, which every back end
// honours.
#ifndef OMPCC_ATOMICS_H
#define OMPCC_ATOMICS_H

#define load_relaxed(place) __scoped_atomic_load_n(place, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)
#define store_relaxed(place, value) \
  __scoped_atomic_store_n(place, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)
#define fetch_add(place, value) \
  __scoped_atomic_fetch_add(place, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)
// On failure, `*expected` gets the value that was found.
#define exchange_if_equal(place, expected, value)                                                       \
  __scoped_atomic_compare_exchange_n(place, expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED, \
                                     __MEMORY_SCOPE_DEVICE)
#define device_fence(order) __scoped_atomic_thread_fence(order, __MEMORY_SCOPE_DEVICE)
#define block_fence(order) __scoped_atomic_thread_fence(order, __MEMORY_SCOPE_WRKGRP)

#endif
