const { Pool } = require("pg");

// `link: { db }` sets the PG* variables, so the pool needs no settings.
const pool = new Pool();
// Without a listener, a database restart would end the process through its idle connections.
pool.on("error", (error) => console.error(`Lost an idle connection: ${error.message}`));

exports.handle = async ({ method, body }) => {
  if (method === "POST") return addNote(body);
  if (method === "GET" || method === "HEAD") return (await pool.query("SELECT * FROM notes ORDER BY id")).rows;
  return { statusCode: 405, body: { error: "GET lists the notes, and POST adds one." } };
};

async function addNote(text) {
  if (typeof text !== "string" || text.trim() === "") {
    return { statusCode: 400, body: { error: "Send the note's text as the request's body." } };
  }
  const { rows } = await pool.query("INSERT INTO notes (text) VALUES ($1) RETURNING *", [text]);
  return { statusCode: 201, body: rows[0] };
}
