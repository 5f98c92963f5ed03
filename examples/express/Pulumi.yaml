name: express
runtime: nodejs
description: An Express app that calls listen, started by its own package.json
