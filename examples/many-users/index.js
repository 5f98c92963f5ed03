const { nubes } = require("pulumi-sless");

const tenants = {
  east: ["alder", "birch", "cedar", "elm", "fir"],
  west: ["hazel", "larch", "maple", "oak", "pine"],
};

// Each instance's operations take turns, and the two instances work side by side.
exports.logins = Object.entries(tenants).flatMap(([region, names]) => {
  const instance = new nubes.Postgres(region, { onDelete: "delete" });
  return names.map((name) => {
    const user = new nubes.PostgresUser(name, { instanceId: instance.id });
    const database = new nubes.PostgresDatabase(name, {
      instanceId: instance.id,
      owner: user.name,
      onDelete: "delete",
    });
    return {
      host: instance.host,
      port: instance.port,
      database: database.name,
      user: user.name,
      password: user.password,
    };
  });
});
