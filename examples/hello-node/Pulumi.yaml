name: hello-node
runtime: nodejs
description: A Node function with a URL, and a job that runs it once
