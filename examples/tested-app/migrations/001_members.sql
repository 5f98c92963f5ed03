CREATE TABLE members (
  id    integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  email text NOT NULL CHECK (email LIKE '%_@_%')
);

CREATE UNIQUE INDEX members_email ON members (lower(email));
