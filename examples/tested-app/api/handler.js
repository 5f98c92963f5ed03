const { Pool } = require("pg");

const UNIQUE_VIOLATION = "23505";
const CHECK_VIOLATION = "23514";

const pool = new Pool();
// Without a listener, a database restart would end the process through its idle connections.
pool.on("error", (error) => console.error(`Lost an idle connection: ${error.message}`));

exports.handle = async ({ method, body }) => {
  if (method !== "POST") return { usage: "POST an email address to sign up." };
  try {
    const { rows } = await pool.query("INSERT INTO members (email) VALUES ($1) RETURNING *", [String(body).trim()]);
    return { statusCode: 201, body: rows[0] };
  } catch (error) {
    if (error.code === UNIQUE_VIOLATION) return { statusCode: 409, body: { error: "Already a member." } };
    if (error.code === CHECK_VIOLATION) return { statusCode: 400, body: { error: "That is not an email address." } };
    throw error;
  }
};
