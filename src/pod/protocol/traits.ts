/** What the code in a zip needs of the function that runs it. */
export interface Traits {
  /** sless loads the wrapper (src/pod/server), and the wrapper loads the handler. */
  hasWrapper?: true;
  /** The wrapper starts a web server by a command, and there is no handler. */
  hasCommand?: true;
  /** It has a command that runs to its end, and is ended at its time limit. */
  runsToEnd?: true;
  /** It is a task (src/pod/tasks), which refuses any event that lacks the function's key. */
  needsRunKey?: true;
  /** Its job adds a database's URL to its variables. */
  getsDatabase?: true;
}

/** Whether code of ours runs first, and undoes `encodeVariable`. */
export const decodesVariables = ({ hasWrapper, needsRunKey }: Traits): boolean => Boolean(hasWrapper ?? needsRunKey);
