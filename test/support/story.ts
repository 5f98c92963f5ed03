import { beforeAll, type RunnerTask } from "vitest";

const withDescendants = (task: RunnerTask): RunnerTask[] => [
  task,
  ...("tasks" in task ? task.tasks.flatMap(withDescendants) : []),
];

/**
 * Call it in a file, or a `describe`, whose tests are the steps of one story on a costly stack or cluster. They are
 * never shuffled, and a step that is picked with `-t` runs after those before it.
 */
export function asOneStory() {
  // oxlint-disable-next-line no-empty-pattern -- vitest reads the fixtures that a hook wants from this pattern.
  beforeAll(({}, story) => {
    const steps = withDescendants(story);
    const last = steps.findLastIndex(({ type, mode }) => type === "test" && mode !== "skip");
    for (const step of steps) step.shuffle = false;
    for (const step of steps.slice(0, last).filter(({ mode }) => mode === "skip")) {
      step.mode = "run";
      step.result = undefined;
    }
  });
}
