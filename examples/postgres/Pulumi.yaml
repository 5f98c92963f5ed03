name: postgres
runtime: nodejs
description: A function and its PostgreSQL database, from the plain resources
