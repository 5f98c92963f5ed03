name: simple-python
runtime: nodejs
description: A Python service, which has a URL of its own
