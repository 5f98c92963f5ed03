name: shop-app
runtime: nodejs
description: Migrations, a login and functions on the database of data-stack
