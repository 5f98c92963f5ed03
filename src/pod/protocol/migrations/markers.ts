// Finds the half of a file that applies. A mistake either way is silent: an undo half that runs drops what the file
// made, and a comment that is taken for a marker skips real statements. So what is not certain is refused.
import { type Comment, scan, type Statement } from "./statements";
import { type Markers, TOOLS } from "./tools";

/**
 * Our own two markers settle a doubt. They are no part of a file's checksum, because the doubt may be about a file
 * that is already applied, and so cannot be edited.
 */
export const OWN_MARKER_LINE = /^[ \t]*--[ \t]*sless:(up|down)[ \t]*(\n|$)/gim;

const TOOL_MARKERS = TOOLS.flatMap(({ markers }) => markers ?? []);
/** All of these can be ordinary comments too, so they count only on a line of their own, between statements. */
const BARE_UP = /^up( migration)?:?$/;
const BARE_DOWN = /^down:?$/;
const UP_WITH_TEXT = /^up( migrations?\b| ?[:(-]|$)/;
const DOWN_WITH_TEXT = /^down( migrations?\b| ?[:(-])/;
/** A heading that no tool of the table knows, such as "Rollback:", "@down" or "+mytool Down". */
const UNDO_HEADING =
  /^(\+\S+ |\S+[:.] ?|migration |begin )?\W?(downs?|downgrade|undo|roll ?back|revert)( (migration|script|section|sql))?\W*$/;

export interface UpHalf {
  statements: Statement[];
  noTransaction: boolean;
  snapshot: boolean;
}

export type Refuse = (line: number, problem: string) => never;

/** A comment, as markers are matched against it. */
interface Note extends Comment {
  text: string;
  /** Whether a statement comes before it. */
  late: boolean;
  /** `settled` is our own up marker, `unsupported` a tool's that we cannot follow, and `doubtful` may be a remark. */
  role?: "up" | "down" | "settled" | "unsupported" | "doubtful";
}

export function findUpHalf(sql: Buffer, refuse: Refuse): UpHalf {
  const scanned = scan(sql, (comment) => isMarker(textOf(comment), "up", "down", "separator"));
  const first = scanned.findIndex((item) => "words" in item);
  const items = scanned.map((item, index): Statement | Note =>
    "words" in item ? item : { ...item, text: textOf(item.comment), late: first >= 0 && index > first },
  );
  const notes = items.filter((item) => "text" in item);
  assignRoles(notes);

  // node-pg-migrate leaves out what comes before its up marker, and goose and dbmate refuse it.
  const opening = notes.find(({ role }) => role === "up" || role === "down" || role === "settled");
  if (opening?.role === "up" && opening.late && notes.some(({ role }) => role === "down")) {
    refuse(
      opening.line,
      `statements come before "${opening.comment.trim()}". On the file's first line, put "-- sless:up" if they ` +
        `should run, or "-- sless:down" if they must not.`,
    );
  }

  const statements: Statement[] = [];
  let undoing = false;
  // A doubt matters only once a statement follows it.
  let doubt: Note | undefined;
  for (const item of items) {
    if ("text" in item) {
      const { role } = item;
      if (role === "doubtful" || role === "unsupported") {
        if (!undoing && doubt?.role !== "unsupported") doubt = item;
      } else if (role) {
        undoing = role === "down";
        if (role !== "up" || doubt?.role === "doubtful") doubt = undefined;
      }
    } else if (undoing) {
      continue;
    } else if (doubt) {
      refuse(
        doubt.line,
        `"${doubt.comment.split("\n")[0]!.trim()}" looks like a marker, and is not understood. On the next line, ` +
          `put "-- sless:down" if what follows must not run, or "-- sless:up" if it should run as it is. ` +
          `Neither counts as an edit of an applied file.`,
      );
    } else {
      statements.push(item);
    }
  }
  const has = (kind: keyof Markers): boolean => notes.some(({ text }) => isMarker(text, kind));
  return { statements, noTransaction: has("noTransaction"), snapshot: has("snapshot") };
}

/** Each rule overrides those before it. */
function assignRoles(notes: Note[]): void {
  const matching = (pattern?: RegExp): Note[] => notes.filter(({ text }) => pattern?.test(text));
  const onOwnLine = (pattern: RegExp): Note[] => matching(pattern).filter(({ alone }) => alone);
  const assign = (role: Note["role"], found: Note[], where: (note: Note) => boolean = () => true): void => {
    for (const note of found.filter(where)) note.role = role;
  };

  const reserved = TOOL_MARKERS.flatMap((markers) => matching(markers.reserved));
  assign("unsupported", reserved, ({ text }) => !isMarker(text, "up", "down", "separator", "noTransaction"));

  // One tool's markers divide a file. In goose's undo half, "-- up" is a comment and must not turn it back on.
  const tool = TOOL_MARKERS.find(({ down }) => matching(down).length > 0);
  const ups = tool ? matching(tool.up) : onOwnLine(BARE_UP);
  const downs = tool ? matching(tool.down) : onOwnLine(BARE_DOWN);
  const likelyUps = [...onOwnLine(UP_WITH_TEXT), ...TOOL_MARKERS.flatMap(({ up }) => matching(up))];

  if (downs.length > 0) {
    assign("up", ups);
    // Without an up marker it may head a remark, and real statements would be skipped. That is unlikely only of a
    // tool's own marker, with something before it to undo.
    const isPaired = ({ line }: Note): boolean => ups.length > 0 || likelyUps.some((up) => up.line < line);
    assign("doubtful", downs);
    assign("down", downs, (note) => note.alone && (isPaired(note) || (note.late && tool !== undefined)));
  } else {
    assign("up", likelyUps, ({ late }) => !late);
    // A heading above all of a file's statements is a remark, unless the file also marks an up half.
    const headings = [...onOwnLine(UNDO_HEADING), ...onOwnLine(DOWN_WITH_TEXT)];
    assign("doubtful", headings, ({ late }) => late || likelyUps.length > 0);
    // As node-pg-migrate has it: beside an up marker, "Down Migration" may be followed by anything.
    const [looseUps, looseDowns] = [onOwnLine(/^up migration/), onOwnLine(/^down migration/)];
    if (looseDowns.length > 0 && (looseUps.length > 0 || notes.some(({ role }) => role === "up"))) {
      assign("up", looseUps);
      assign("doubtful", looseDowns);
      assign("down", looseDowns, ({ late, line }) => late || looseUps.some((up) => up.line > line));
    }
  }

  assign("settled", onOwnLine(/^sless:up$/));
  assign("down", onOwnLine(/^sless:down$/));
}

function isMarker(text: string, ...kinds: (keyof Markers)[]): boolean {
  return TOOL_MARKERS.some((markers) => kinds.some((kind) => markers[kind]?.test(text)));
}

function textOf(comment: string): string {
  return comment
    .toLowerCase()
    .replace(/^[-=#*/~_\s]+|[-=#*/~_\s]+$/g, "")
    .replace(/\s+/g, " ");
}
