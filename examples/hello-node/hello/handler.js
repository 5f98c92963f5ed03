// A request's event has `query`; a job's is whatever the program gave it.
exports.handle = async (event) => {
  const name = event.query?.name ?? event.name ?? "world";
  return { message: `${process.env.GREETING}, ${name}!` };
};
