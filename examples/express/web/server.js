const express = require("express");

const app = express();

app.get("/", (_request, response) => response.redirect("/hello/world"));
app.get("/hello/:name", (request, response) => response.json({ message: `Hello, ${request.params.name}!` }));
app.get("/health", (_request, response) => response.sendStatus(200));

app.listen(process.env.PORT ?? 3000);
