/** How many editors are made between two frames. Making one forces a layout of the page. */
const PER_FRAME = 3;

const waiting = new Set<() => void>();
let left = PER_FRAME;

function run(task: () => void): void {
  if (left-- === PER_FRAME) requestAnimationFrame(() => setTimeout(nextFrame));
  task();
}

function nextFrame(): void {
  left = PER_FRAME;
  for (const task of [...waiting].slice(0, PER_FRAME)) {
    waiting.delete(task);
    run(task);
  }
}

/** Runs a task now, or after some frames if many others have just run. The result calls it off. */
export function inTurn(task: () => void): () => void {
  if (left > 0) run(task);
  else waiting.add(task);
  return () => void waiting.delete(task);
}
