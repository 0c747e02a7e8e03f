"""Subproblems already met, under 128-bit keys: a lower bound for each, and its optimal tree once known.

Entries fill a reserved block from the front and the index doubles with them, so memory is touched only as
it is needed. When the block is full, old entries of shallow subproblems go first. Trees lie in a ring; an entry
whose tree has been overwritten keeps its bound. Each shard has its own lock, for threads that share the cache.
"""

import hashlib

import numpy as np

from odt_cli.kernels.branches import copy_branch
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.scalars import acquire, peek, release
from odt_cli.kernels.machine.spans import Span, allocate, clear, copy_of
from odt_cli.kernels.machine.structs import Struct

Key = tuple[int, int]

_ENTRY = np.dtype(
    [("low", "i8"), ("high", "i8"), ("bound", "i8"), ("tree", "i8"), ("next", "i4"), ("depth", "i4")]
)
_SHARD_WORDS = 16  # a shard's counters and its lock fill a cache line of their own
_SHARD = np.dtype(
    [(name, "i8") for name in ("lock", "used", "buckets", "hand", "written")]
    + [("padding", "i8", _SHARD_WORDS - 5)]
)
_TOKENS_PER_ENTRY = 4
BYTES_PER_ENTRY = _ENTRY.itemsize + 4 * _TOKENS_PER_ENTRY + 4 * 2
_FIRST_BUCKETS = 1024
_EVICTION_CHOICES = 4
_NO_TREE = -1


class Cache(Struct):
    shards: Span
    locks: Span  # the same memory, as words
    entries: Span  # numbered from 1 within a shard, so that 0 ends a chain
    heads: Span
    ring: Span
    capacity: int  # of a shard, like the next two
    most_buckets: int
    ring_size: int
    stop_flag: Span


def salts(count: int) -> np.ndarray:
    """Random int64s for making keys, the same in every run."""
    return np.frombuffer(hashlib.shake_128(b"odt").digest(8 * count), np.int64)


def new_cache(memory: int, threads: int, stop_flag: np.ndarray) -> Cache:
    n_shards = 1 if threads == 1 else 1 << (8 * threads - 1).bit_length()
    capacity = max(2, min(memory // BYTES_PER_ENTRY // n_shards, 1 << 30))
    most_buckets = 1 << capacity.bit_length()
    shards = copy_of(np.zeros(n_shards, _SHARD))
    shards["buckets"] = min(most_buckets, _FIRST_BUCKETS)
    heads = allocate(n_shards * most_buckets, np.int32)
    heads.reshape(n_shards, -1)[:, :_FIRST_BUCKETS] = 0
    ring_size = _TOKENS_PER_ENTRY * capacity
    return Cache(
        shards=shards,
        locks=shards.view(np.int64),
        entries=allocate(n_shards * capacity, _ENTRY),
        heads=heads,
        ring=allocate(n_shards * ring_size, np.int32),
        capacity=capacity,
        most_buckets=most_buckets,
        ring_size=ring_size,
        stop_flag=stop_flag,
    )


@kernel
def recall(cache: Cache, key: Key, branch: Span) -> int:
    """A lower bound. If `branch` is not left empty, the bound is the optimum and the branch reaches it."""
    number = _lock_shard(cache, key)
    found = _find(cache, number, key)
    bound = branch[0] = 0
    if found:
        entry = cache.entries[number * cache.capacity + found]
        bound = entry.bound
        if entry.tree != _NO_TREE and cache.shards[number].written - entry.tree <= cache.ring_size:
            copy_branch(branch, cache.ring[number * cache.ring_size + entry.tree % cache.ring_size :])
    _unlock_shard(cache, number)
    return bound


@kernel
def remember(cache: Cache, key: Key, depth: int, bound: int, branch: Span) -> None:
    """Store a lower bound; with a branch that is not empty, the optimum and its tree."""
    number = _lock_shard(cache, key)
    shard = cache.shards[number]
    entry = cache.entries[number * cache.capacity + (_find(cache, number, key) or _add(cache, number, key))]
    entry.depth = depth
    entry.bound = max(entry.bound, bound)
    size = branch[0] + 1
    if 1 < size <= cache.ring_size:
        start = shard.written % cache.ring_size
        if start + size > cache.ring_size:
            shard.written += cache.ring_size - start
            start = 0
        copy_branch(cache.ring[number * cache.ring_size + start :], branch)
        entry.tree = shard.written
        shard.written += size
    _unlock_shard(cache, number)


@inline
def _lock_shard(cache: Cache, key: Key) -> int:
    number = key[1] & (len(cache.shards) - 1)
    if len(cache.shards) > 1:
        acquire(cache.locks, number * _SHARD_WORDS)
    return number


@inline
def _unlock_shard(cache: Cache, number: int) -> None:
    if len(cache.shards) > 1:
        release(cache.locks, number * _SHARD_WORDS)


@inline
def _find(cache: Cache, number: int, key: Key) -> int:
    entries = cache.entries[number * cache.capacity :]
    found = cache.heads[number * cache.most_buckets + (key[0] & (cache.shards[number].buckets - 1))]
    while found and (entries[found].low != key[0] or entries[found].high != key[1]):
        found = entries[found].next
    return found


@inline
def _add(cache: Cache, number: int, key: Key) -> int:
    shard = cache.shards[number]
    entries, heads = cache.entries[number * cache.capacity :], cache.heads[number * cache.most_buckets :]
    if shard.used + 1 < cache.capacity:
        if 2 * shard.used >= shard.buckets and shard.buckets < cache.most_buckets:
            shard.buckets = min(4 * shard.buckets, cache.most_buckets)
            _reindex(cache, entries, heads, shard.used, shard.buckets)
        shard.used += 1
        slot = shard.used
    else:
        slot = shard.hand + 1
        for _ in range(_EVICTION_CHOICES):
            if entries[shard.hand + 1].depth < entries[slot].depth:
                slot = shard.hand + 1
            shard.hand = (shard.hand + 1) % shard.used
        _unlink(entries, heads, entries[slot].low & (shard.buckets - 1), slot)
    entry, bucket = entries[slot], key[0] & (shard.buckets - 1)
    entry.low, entry.high = key
    entry.bound, entry.tree, entry.next = 0, _NO_TREE, heads[bucket]
    heads[bucket] = slot
    return slot


@inline
def _reindex(cache: Cache, entries: Span, heads: Span, used: int, buckets: int) -> None:
    clear(heads, buckets)
    for slot in range(1, used + 1):
        if peek(cache.stop_flag, 0):
            return  # the search is over, so entries may be lost rather than waited for
        bucket = entries[slot].low & (buckets - 1)
        entries[slot].next = heads[bucket]
        heads[bucket] = slot


@inline
def _unlink(entries: Span, heads: Span, bucket: int, slot: int) -> None:
    before = heads[bucket]
    if before == slot:
        heads[bucket] = entries[slot].next
        return
    while before and entries[before].next != slot:
        before = entries[before].next
    if before:
        entries[before].next = entries[slot].next
