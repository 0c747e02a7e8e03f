"""Subproblems already met, under 128-bit keys: a lower bound for each, and its optimal tree once known.

Entries fill a reserved block from the front and the index grows with them, so memory is touched only as it is
needed. When the block is full, old entries of shallow subproblems go first. A tree of one test lies in its entry and a
larger one in a ring; an entry whose tree has been overwritten keeps its bound.

Threads share it. A writer locks a shard, and drops the write if it stays busy. A reader takes no lock: an entry's
`check` mixes its key with its contents, so one that is being changed does not match, and at worst it misses.
"""

import hashlib

import numpy as np

from odt_cli.kernels.branches import copy_branch, set_split
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.scalars import exchange, fence, folded_product, peek, poke
from odt_cli.kernels.machine.spans import Span, allocate, clear, copy_of, move
from odt_cli.kernels.machine.structs import Struct

Key = tuple[int, int]

_ENTRY = np.dtype(
    [("low", "i8"), ("check", "i8"), ("bound", "i8"), ("tree", "i8"), ("next", "i4"), ("depth", "i4")]
)
# A shard's counters. Readers need only the first, which seldom changes and so has a cache line of its own.
_BUCKETS, _LOCK, _USED, _HAND, _WRITTEN, _COUNTERS = 0, 16, 17, 18, 19, 32
_TOKENS_PER_ENTRY = 2
BYTES_PER_ENTRY = _ENTRY.itemsize + 4 * _TOKENS_PER_ENTRY + 4 * 2
_FIRST_BUCKETS = 1024
_EVICTION_CHOICES = 4
_NO_TREE = -1  # below it, a tree of one test; above it, a position in the ring
_PATIENCE = (
    1000  # tries at a busy shard, whose writer may have lost its core; and links that a reader follows
)


class Cache(Struct):
    n_shards: int
    counters: Span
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


_SALT_0, _SALT_1 = salts(2).tolist()


def new_cache(memory: int, threads: int, stop_flag: np.ndarray) -> Cache:
    n_shards = 1 if threads == 1 else 1 << (2 * threads - 1).bit_length()
    capacity = max(2, min(memory // BYTES_PER_ENTRY // n_shards, 1 << 30))
    most_buckets, ring_size = 1 << capacity.bit_length(), _TOKENS_PER_ENTRY * capacity + 64
    counters = copy_of(np.zeros(n_shards * _COUNTERS, np.int64))
    counters[_BUCKETS::_COUNTERS] = min(most_buckets, _FIRST_BUCKETS)
    heads = allocate(n_shards * most_buckets, np.int32)
    heads.reshape(n_shards, -1)[:, :_FIRST_BUCKETS] = 0
    return Cache(
        n_shards=n_shards,
        counters=counters,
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
    shard = key[1] & (cache.n_shards - 1)
    _, bound, tree = _find(cache, shard, key)
    branch[0] = 0
    if tree < _NO_TREE:
        code = -2 - tree
        set_split(branch, code >> 2, -1 - (code & 1), -1 - (code >> 1 & 1))
    elif tree > _NO_TREE:
        stored = cache.ring[shard * cache.ring_size + tree % cache.ring_size :]
        size = stored[0] + 1
        if _is_intact(cache, shard, tree):
            move(branch, stored, size)
            branch[0] *= _is_intact(cache, shard, tree)
    return bound


@kernel
def remember(cache: Cache, key: Key, depth: int, bound: int, branch: Span) -> None:
    """Store a lower bound; with a branch that is not empty, the optimum and its tree."""
    shard = key[1] & (cache.n_shards - 1)
    counters = cache.counters[shard * _COUNTERS :]
    if cache.n_shards > 1 and not _lock(counters):
        return
    slot, known, tree = _find(cache, shard, key)
    entry = cache.entries[shard * cache.capacity + (slot or _add(cache, shard, key))]
    if branch[0] == 3:
        tree = -2 - (branch[1] << 2 | (-1 - branch[2]) | (-1 - branch[3]) << 1)
    elif 0 < branch[0] < cache.ring_size:
        tree = _append(cache, shard, branch)
    entry.depth, entry.bound, entry.tree = depth, max(known, bound), tree
    entry.check = _check(key, max(known, bound), tree)
    poke(counters, _LOCK, 0)


@inline
def _check(key: Key, bound: int, tree: int) -> int:
    return key[1] ^ folded_product(bound + _SALT_0, tree + _SALT_1)


@inline
def _find(cache: Cache, shard: int, key: Key) -> tuple[int, int, int]:
    """The key's slot, bound and tree; slot 0 if it is not there."""
    entries, buckets = (
        cache.entries[shard * cache.capacity :],
        peek(cache.counters, shard * _COUNTERS + _BUCKETS),
    )
    fence()
    slot = cache.heads[shard * cache.most_buckets + (key[0] & (buckets - 1))]
    for _ in range(_PATIENCE):
        if not slot:
            break
        entry = entries[slot]
        bound, tree = entry.bound, entry.tree
        fence()
        if entry.low == key[0] and entry.check == _check(key, bound, tree):
            return slot, bound, tree
        slot = entry.next
    return 0, 0, _NO_TREE


@inline
def _lock(counters: Span) -> bool:
    tries = 0
    while tries < _PATIENCE and (peek(counters, _LOCK) or exchange(counters, _LOCK, 1)):
        tries += 1
    return tries < _PATIENCE


@inline
def _append(cache: Cache, shard: int, branch: Span) -> int:
    """Room is claimed before it is overwritten, so that a reader of the old tree can tell."""
    counters, size = cache.counters[shard * _COUNTERS :], branch[0] + 1
    position = counters[_WRITTEN]
    if position % cache.ring_size + size > cache.ring_size:
        position += cache.ring_size - position % cache.ring_size
    poke(counters, _WRITTEN, position + size)
    copy_branch(cache.ring[shard * cache.ring_size + position % cache.ring_size :], branch)
    poke(counters, _WRITTEN, position + size)  # and the tree is complete before an entry points at it
    return position


@inline
def _is_intact(cache: Cache, shard: int, position: int) -> bool:
    fence()
    return peek(cache.counters, shard * _COUNTERS + _WRITTEN) - position <= cache.ring_size


@inline
def _add(cache: Cache, shard: int, key: Key) -> int:
    """Link a slot for the key. Its old contents do not match the new key."""
    counters = cache.counters[shard * _COUNTERS :]
    entries, heads = cache.entries[shard * cache.capacity :], cache.heads[shard * cache.most_buckets :]
    slot = counters[_USED] + 1
    if slot == cache.capacity:
        slot = _evict(counters, entries, heads)
    elif 2 * slot > counters[_BUCKETS] and counters[_BUCKETS] < cache.most_buckets:
        _grow_index(cache, counters, entries, heads)
    entry, bucket = entries[slot], key[0] & (counters[_BUCKETS] - 1)
    entry.check, entry.next = 0, heads[bucket]
    entry.low = key[0]
    poke(counters, _USED, max(slot, counters[_USED]))  # the link is written before the slot can be reached
    heads[bucket] = slot
    return slot


@inline
def _grow_index(cache: Cache, counters: Span, entries: Span, heads: Span) -> None:
    buckets = min(4 * counters[_BUCKETS], cache.most_buckets)
    clear(heads, buckets)
    poke(counters, _BUCKETS, buckets)
    for slot in range(1, counters[_USED] + 1):
        if peek(cache.stop_flag, 0):
            return  # the search is over, so entries may be lost rather than waited for
        bucket = entries[slot].low & (buckets - 1)
        entries[slot].next = heads[bucket]
        heads[bucket] = slot


@inline
def _evict(counters: Span, entries: Span, heads: Span) -> int:
    slot = counters[_HAND] + 1
    for _ in range(_EVICTION_CHOICES):
        if entries[counters[_HAND] + 1].depth < entries[slot].depth:
            slot = counters[_HAND] + 1
        counters[_HAND] = (counters[_HAND] + 1) % counters[_USED]
    bucket = entries[slot].low & (counters[_BUCKETS] - 1)
    before = heads[bucket]
    if before == slot:
        heads[bucket] = entries[slot].next
        return slot
    while before and entries[before].next != slot:
        before = entries[before].next
    if before:
        entries[before].next = entries[slot].next
    return slot
