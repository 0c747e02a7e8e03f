"""Subproblems already met, under 128-bit keys: a lower bound for each, and its optimal tree once known.

Entries fill a reserved block from the front and the index grows with them, so memory is touched only as it is
needed. When the block is full, old entries of shallow subproblems go first. A tree of one test lies in its entry and a
larger one in a ring; an entry whose tree has been overwritten keeps its bound.

Threads share it. A writer locks a shard, and drops the write if it stays busy. A reader takes no lock: an entry's
`check` mixes its key with its contents, so one that is being changed does not match, and at worst it misses.
"""

import hashlib

import numpy as np

from odt_cli.kernels.branches import STUMP, copy_branch, set_split
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.scalars import exchange, fence, folded_product, peek, poke, prefetch
from odt_cli.kernels.machine.spans import CACHE_LINE, Span, allocate, clear, copy_of, move
from odt_cli.kernels.machine.structs import Struct
from odt_cli.tree.flat import LEAF

Key = tuple[int, int]

_ENTRY = np.dtype(
    [("low", "i8"), ("check", "i8"), ("bound", "i8"), ("tree", "i8"), ("next", "i4"), ("depth", "i4")]
)
_SPACING = CACHE_LINE // 8  # between two shards' counters, so that threads do not write to one cache line
_TOKENS_PER_ENTRY = 2
BYTES_PER_ENTRY = _ENTRY.itemsize + 4 * _TOKENS_PER_ENTRY + 4 * 2
_FIRST_BUCKETS = 1024
_EVICTION_CHOICES = 4
_NO_TREE = -1  # below it, a tree of one test; above it, a position in the ring
_MOST_LOCK_TRIES = 1000  # the shard's writer may have lost its core
_MOST_LINKS = 1000  # that a reader follows, since a chain that is being changed may loop


class Cache(Struct):
    n_shards: int
    # Counters. A shard's is at `shard * _SPACING`.
    n_buckets: Span
    is_locked: Span
    n_entries: Span
    eviction_hand: Span  # goes round the entries
    n_written: Span  # tokens ever put into the ring
    # One shard's after another's.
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
    counters = copy_of(np.zeros(5 * n_shards * _SPACING, np.int64))
    n_buckets, is_locked, n_entries, eviction_hand, n_written = counters.reshape(5, -1)
    n_buckets[:] = min(most_buckets, _FIRST_BUCKETS)
    heads = allocate(n_shards * most_buckets, np.int32)
    heads.reshape(n_shards, -1)[:, :_FIRST_BUCKETS] = 0
    return Cache(
        n_shards=n_shards,
        n_buckets=n_buckets,
        is_locked=is_locked,
        n_entries=n_entries,
        eviction_hand=eviction_hand,
        n_written=n_written,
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
        _unpack(tree, branch)
    elif tree > _NO_TREE:
        stored = cache.ring[shard * cache.ring_size + tree % cache.ring_size :]
        size = stored[0] + 1
        if size <= len(branch) and _is_intact(cache, shard, tree):
            move(branch, stored, size)
            if not _is_intact(cache, shard, tree):  # another thread wrote over it meanwhile
                branch[0] = 0
    return bound


@inline
def recall_bound(cache: Cache, key: Key) -> int:
    return _find(cache, key[1] & (cache.n_shards - 1), key)[1]


@inline
def prefetch_bucket(cache: Cache, key: Key) -> None:
    """Start on the first of the two reads from memory that a look-up waits for."""
    prefetch(cache.heads, _bucket(cache, key[1] & (cache.n_shards - 1), key))


@inline
def prefetch_entry(cache: Cache, key: Key) -> None:
    """Start on the second, once the first has had time to arrive."""
    shard = key[1] & (cache.n_shards - 1)
    prefetch(cache.entries, shard * cache.capacity + cache.heads[_bucket(cache, shard, key)])


@kernel
def remember(cache: Cache, key: Key, depth: int, bound: int, branch: Span) -> None:
    """Store a lower bound; with a branch that is not empty, the optimum and its tree."""
    shard = key[1] & (cache.n_shards - 1)
    if cache.n_shards > 1 and not _lock(cache, shard):
        return
    slot, known, tree = _find(cache, shard, key)
    entry = cache.entries[shard * cache.capacity + (slot or _add(cache, shard, key))]
    if not branch[0]:
        bound = max(known, bound) if tree == _NO_TREE else known
    elif branch[0] == 3:
        tree = _packed(branch)
    elif branch[0] < cache.ring_size:
        tree = _append(cache, shard, branch)
    entry.depth, entry.bound, entry.tree = depth, bound, tree
    entry.check = _check(key, bound, tree)
    poke(cache.is_locked, shard * _SPACING, 0)


@inline
def _packed(branch: Span) -> int:
    """A tree of one test as a number below `_NO_TREE`: the test, then a bit for each side that is a stump."""
    test, left, right = branch[1], branch[2], branch[3]
    return _NO_TREE - 1 - (test << 2 | (2 if right == STUMP else 0) | (1 if left == STUMP else 0))


@inline
def _unpack(tree: int, branch: Span) -> None:
    code = _NO_TREE - 1 - tree
    set_split(branch, code >> 2, STUMP if code & 1 else LEAF, STUMP if code & 2 else LEAF)


@inline
def _check(key: Key, bound: int, tree: int) -> int:
    return key[1] ^ folded_product(bound + _SALT_0, tree + _SALT_1)


@inline
def _bucket(cache: Cache, shard: int, key: Key) -> int:
    """The key's place in `heads`."""
    buckets = peek(cache.n_buckets, shard * _SPACING)
    fence()
    return shard * cache.most_buckets + (key[0] & (buckets - 1))


@inline
def _find(cache: Cache, shard: int, key: Key) -> tuple[int, int, int]:
    """The key's slot, bound and tree; slot 0 if it is not there."""
    entries, slot = cache.entries[shard * cache.capacity :], cache.heads[_bucket(cache, shard, key)]
    for _ in range(_MOST_LINKS):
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
def _lock(cache: Cache, shard: int) -> bool:
    at, tries = shard * _SPACING, 0
    while tries < _MOST_LOCK_TRIES and (peek(cache.is_locked, at) or exchange(cache.is_locked, at, 1)):
        tries += 1
    return tries < _MOST_LOCK_TRIES


@inline
def _append(cache: Cache, shard: int, branch: Span) -> int:
    """Room is claimed before it is overwritten, so that a reader of the old tree can tell."""
    at, size = shard * _SPACING, branch[0] + 1
    position = cache.n_written[at]
    if position % cache.ring_size + size > cache.ring_size:
        position += cache.ring_size - position % cache.ring_size
    poke(cache.n_written, at, position + size)
    copy_branch(cache.ring[shard * cache.ring_size + position % cache.ring_size :], branch)
    poke(cache.n_written, at, position + size)  # and the tree is complete before an entry points at it
    return position


@inline
def _is_intact(cache: Cache, shard: int, position: int) -> bool:
    fence()
    return peek(cache.n_written, shard * _SPACING) - position <= cache.ring_size


@inline
def _add(cache: Cache, shard: int, key: Key) -> int:
    """Link a slot for the key. Its old contents do not match the new key."""
    entries, heads = cache.entries[shard * cache.capacity :], cache.heads[shard * cache.most_buckets :]
    at = shard * _SPACING
    slot = cache.n_entries[at] + 1
    if slot == cache.capacity:
        slot = _evict(cache, at, entries, heads)
    elif 2 * slot > cache.n_buckets[at] and cache.n_buckets[at] < cache.most_buckets:
        _grow_index(cache, at, entries, heads)
    entry, bucket = entries[slot], key[0] & (cache.n_buckets[at] - 1)
    entry.check, entry.next = 0, heads[bucket]
    entry.low = key[0]
    poke(
        cache.n_entries, at, max(slot, cache.n_entries[at])
    )  # the link is written before the slot can be reached
    heads[bucket] = slot
    return slot


@inline
def _grow_index(cache: Cache, at: int, entries: Span, heads: Span) -> None:
    buckets = min(4 * cache.n_buckets[at], cache.most_buckets)
    clear(heads, buckets)
    poke(cache.n_buckets, at, buckets)
    for slot in range(1, cache.n_entries[at] + 1):
        if peek(cache.stop_flag, 0):
            return  # the search is over, so entries may be lost rather than waited for
        bucket = entries[slot].low & (buckets - 1)
        entries[slot].next = heads[bucket]
        heads[bucket] = slot


@inline
def _evict(cache: Cache, at: int, entries: Span, heads: Span) -> int:
    """Unlink the shallowest of the next few entries, and return its slot."""
    hand = cache.eviction_hand[at]
    slot = hand + 1
    for _ in range(_EVICTION_CHOICES):
        if entries[hand + 1].depth < entries[slot].depth:
            slot = hand + 1
        hand = (hand + 1) % cache.n_entries[at]
    cache.eviction_hand[at] = hand
    bucket = entries[slot].low & (cache.n_buckets[at] - 1)
    before = heads[bucket]
    if before == slot:
        heads[bucket] = entries[slot].next
        return slot
    while before and entries[before].next != slot:
        before = entries[before].next
    if before:
        entries[before].next = entries[slot].next
    return slot
