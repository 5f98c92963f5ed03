name: shop-data
runtime: nodejs
description: A database that other stacks use. Deploy it before app-stack
