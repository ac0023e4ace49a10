// What the simulations of the statistics share.

export function seeded(seed: number): () => number {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

/** Each maps a task's place among all tasks, from 0 to 1, to the chance that the agent solves it. */
export const DIFFICULTIES: Record<string, (place: number) => number> = {
  even: (place) => place,
  hard: (place) => place ** 4,
  split: (place) => (place < 0.35 ? 0.05 : 0.9),
};
