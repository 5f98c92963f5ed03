name: django
runtime: nodejs
description: A Django project with its admin and a database, started by its Procfile
