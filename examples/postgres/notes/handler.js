const { Client } = require("pg");

exports.handle = async ({ method, body }) => {
  if (method !== "GET" && method !== "POST") return { statusCode: 405, body: { error: "Use GET or POST." } };

  const client = new Client();
  await client.connect();
  try {
    await client.query("CREATE TABLE IF NOT EXISTS notes (id serial PRIMARY KEY, text text NOT NULL)");
    if (method === "POST") await client.query("INSERT INTO notes (text) VALUES ($1)", [body]);
    return (await client.query("SELECT id, text FROM notes ORDER BY id")).rows;
  } finally {
    await client.end();
  }
};
