"""The genetic algorithm of `memlace optimize`, compiled by numba for one processor core."""

import numba
import numpy as np

from . import best_seconds

GENES, GENE_BITS, TOURNAMENT, POPULATION = 6, 10, 4, 32
TOP = (1 << GENE_BITS) - 1
CROSSOVER, RESET, STEP = 192, 8, 96  # the core's default rates, in 256ths
GENERATIONS = 20_000


@numba.njit(inline="always")
def xorshift(state):
    state ^= state << np.uint64(13)
    state ^= state >> np.uint64(7)
    return state ^ state << np.uint64(17)


@numba.njit(fastmath=True)
def evolve(generations):
    """The least cost on the sphere. Each step is a loop over the population, so it vectorises."""
    np.random.seed(0)
    lanes = np.random.randint(1, 1 << 62, (1 + GENES // 2, POPULATION)).astype(np.uint64)
    draws = lanes.view(np.int32).reshape(-1, POPULATION)
    genes = np.random.randint(0, TOP + 1, (GENES, POPULATION)).astype(np.int32)
    parents, costs = np.empty((GENES, POPULATION + 1), np.int32), np.zeros(POPULATION, np.int32)
    winners, first, second = np.empty((3, POPULATION), np.int32)
    flat, i32 = lanes.ravel(), np.int32
    for _ in range(generations):
        for n in range(flat.size):
            flat[n] = xorshift(flat[n])
        for n in range(POPULATION):
            best = i32(1 << 30)
            for turn in range(TOURNAMENT):
                rival = draws[0, n] >> 8 * turn & POPULATION - 1
                best = min(best, i32(costs[rival] * POPULATION + rival))
            winners[n] = best & POPULATION - 1
        winners[0] = costs.argmin()
        for n in range(POPULATION):
            crossing = i32(draws[1, n] & 255 < CROSSOVER)
            first[n] = crossing * ((draws[1, n] >> 8 & 63) * (GENES + 1) >> 6)
            second[n] = crossing * ((draws[1, n] >> 16 & 63) * (GENES + 1) >> 6)
            costs[n] = 0
        for g in range(GENES):
            old, own, child, drawn = genes[g], parents[g], genes[g], draws[2 + g]
            for n in range(POPULATION):
                own[n + 1] = old[winners[n] & POPULATION - 1]
            elite = own[0] = own[1]
            for n in range(POPULATION):
                mine, mate, draw = own[n + 1], own[n], drawn[n]
                gene = mate if (first[n] <= g) != (second[n] <= g) else mine
                chance, value = i32(draw & 255), i32(draw >> 8 & TOP)
                size = i32(value >> i32(2 + (draw >> 18 & 7)))
                moved = i32(gene + (~size if draw < 0 else size + 1))
                gene = value if chance < RESET else moved if chance > 255 - STEP else gene
                child[n] = min(max(gene, i32(0)), i32(TOP))
            child[0] = elite
            for n in range(POPULATION):
                x = i32(child[n] - (TOP + 1) // 2)
                costs[n] += x * x
    return costs.min()


def sphere():
    """Children a second, at best."""
    assert evolve(500) == 0, "the peer must solve the problem"
    seconds = best_seconds(lambda: evolve(GENERATIONS), 30)
    return GENERATIONS * POPULATION / seconds
