// The function of a `Migrations` is built before its database exists. Its job then sets the one variable that it lacks.

export const DATABASE_VARIABLE = "MIGRATIONS_URL";
export const PLACEHOLDERS_VARIABLE = "MIGRATIONS_PLACEHOLDERS";
