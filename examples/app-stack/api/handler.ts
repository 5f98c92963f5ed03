import { Pool } from "pg";
import type { Handler } from "pulumi-sless";

const pool = new Pool();
// Without a listener, the process ends when the server closes an idle connection.
pool.on("error", (error) => console.error(error.message));

export const handle: Handler = async ({ method, body }) => {
  if (method === "POST") await pool.query("INSERT INTO notes (text) VALUES ($1)", [body]);
  return (await pool.query("SELECT text FROM notes")).rows;
};
