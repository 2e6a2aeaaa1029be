module.exports = {
  fullyParallel: true,
  reporter: "dot",
  use: {
    baseURL: process.env.SITE_ORIGIN,
    reuseContext: Boolean(process.env.REUSE_CONTEXT),
    launchOptions: { executablePath: process.env.TRIVET_BROWSER || undefined },
  },
};
