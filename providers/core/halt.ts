// Runs in the program. An error that a constructor throws does not stop the resources that were declared before it.
import { PerProgram } from "./registry";

const halts = new PerProgram<"error", Error>();

/** Throws the error, and keeps this package's resources that have not reached the engine yet from being made. */
export function halt(error: Error): never {
  halts.current.set("error", error);
  throw error;
}

/** Call it as a resource is declared. The function that it returns throws once the program has been halted. */
export function watchForHalt(): () => void {
  const own = halts.current;
  return () => {
    if (own.has("error")) throw own.get("error")!;
  };
}
