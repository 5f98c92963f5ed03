name: tested-app
runtime: nodejs
description: A function and its database, with a vitest suite that deploys both
