// Prints a query's results as they come, so that none has to fit in memory.
import { once } from "node:events";
import type { Listener, Row } from "../../stack/data/query";
import { masked, showBytes, showTable } from "./masked-output";
import { say } from "./terminal";

/** A table's columns are as wide as its first rows need, and grow with later ones. */
const BATCH = { rows: 1000, bytes: 2 ** 20 };

export const sayNotice = (text: string): void => say(masked(text));

export class PrintedResults implements Listener {
  /** Of the last statement that returned rows. */
  rowCount?: number;
  hasCopied = false;
  private rows: string[][] = [];
  private copies: Buffer[] = [];
  private widths: number[] = [];
  private bytes = 0;

  notice = sayNotice;

  columns(names: string[]): Promise<unknown> | void {
    const room = this.flush();
    [this.rows, this.widths, this.rowCount] = [[names], [], 0];
    return room;
  }

  row(values: Row): Promise<unknown> | void {
    const cells = values.map((value) => value ?? "NULL");
    this.rowCount!++;
    this.bytes += cells.reduce((sum, cell) => sum + cell.length, 0);
    if (this.rows.push(cells) > BATCH.rows || this.bytes > BATCH.bytes) return this.flush();
  }

  copied(bytes: Buffer): Promise<unknown> | void {
    this.hasCopied = true;
    this.copies.push(bytes);
    if ((this.bytes += bytes.length) > BATCH.bytes) return this.flush();
  }

  /** Returns what to wait for before more is printed. */
  flush(): Promise<unknown> | void {
    showTable(this.rows.splice(0), this.widths);
    if (this.copies.length > 0) showBytes(Buffer.concat(this.copies.splice(0)));
    this.bytes = 0;
    if (process.stdout.writableNeedDrain) return once(process.stdout, "drain").catch(() => {});
  }
}

/** For --json, which has the last statement that returned rows. */
export class KeptResult implements Listener {
  result = { columns: [] as string[], rows: [] as Row[] };
  hasCopied = false;

  notice = sayNotice;

  columns(columns: string[]): void {
    this.result = { columns, rows: [] };
  }

  row(values: Row): void {
    this.result.rows.push(values);
  }

  /** Each row of a COPY is one value. */
  copied(bytes: Buffer): void {
    if (!this.hasCopied) this.columns(["copy"]);
    this.hasCopied = true;
    this.row([bytes.toString().replace(/\n$/, "")]);
  }
}
