// Which folder may import which. docs/architecture.md gives the reasons. An import of types alone counts too.
const OURS = "^(components|providers|src)/";

/** Of the project's own files, what is in `folder` imports only what is in it or in `allowed`. */
const only = (folder, ...allowed) => ({
  name: `${folder} imports ${allowed.length > 0 ? `only ${allowed.join(", ")}` : "nothing else of the project"}`,
  from: { path: `^${folder}/` },
  to: { path: OURS, pathNot: [folder, ...allowed].map((path) => `^${path}/`) },
});

const GROUND = ["src/pod/protocol", "src/base"];
const BELOW_PROVIDERS = ["src/clients", "src/artifact", ...GROUND];

const rules = [
  { name: "no circle of files", from: {}, to: { circular: true } },
  // It cannot see a circle between a folder and its own subfolder: test/lint.test.ts does.
  { name: "no circle of folders", scope: "folder", from: { path: OURS }, to: { path: OURS, circular: true } },

  only("components/app", "providers", ...BELOW_PROVIDERS),
  only("components/platform", "components/app", "providers", ...BELOW_PROVIDERS),
  only("providers", ...BELOW_PROVIDERS),
  only("providers/core", ...GROUND),
  only("src/clients/sless", ...GROUND),
  only("src/clients/nubes", ...GROUND),
  only("src/clients/kubernetes", ...GROUND),
  only("src/artifact", ...GROUND),
  only("src/pod"),
  only("src/pod/protocol"),
  only("src/base"),
  // `pulumi-sless/testing` exports the mocks, which run the providers' own checks.
  only("src/tools", "src/clients", "src/artifact", "src/pod", "src/base", "providers/mocks"),
  only("src/tools/local-cloud"),
  {
    name: "the package's main entry loads neither the platform nor a tool",
    from: { path: "^src/index\\.ts$" },
    to: { path: "^(components/platform|src/tools)/" },
  },

  {
    name: "only the platform loads the Kubernetes and AWS SDKs",
    from: { path: OURS, pathNot: "^components/platform/" },
    to: { path: "node_modules/@pulumi/(kubernetes|aws)/" },
  },
  {
    name: "below the providers, nothing knows of Pulumi",
    from: { path: "^src/(base|clients|artifact|pod|tools/local-cloud)/" },
    to: { path: "node_modules/@pulumi/" },
  },
  { name: "providers know nothing of HTTP", from: { path: "^providers/" }, to: { path: "node_modules/axios/" } },
];

export default {
  forbidden: rules.map((rule) => ({ severity: "error", ...rule })),
  options: {
    tsPreCompilationDeps: true,
    doNotFollow: { path: "node_modules" },
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["node", "import", "require", "default"] },
  },
};
