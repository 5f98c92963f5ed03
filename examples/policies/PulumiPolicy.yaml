runtime: nodejs
description: Requires backups, and forbids a function that anyone may call
