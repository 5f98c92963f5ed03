name: many-users
runtime: nodejs
description: Ten users and ten databases on two instances, with no dependsOn
