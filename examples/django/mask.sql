UPDATE auth_user SET email = 'user' || id || '@example.com', password = '!';
DELETE FROM django_session;
